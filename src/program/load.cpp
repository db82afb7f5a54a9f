#include "trivet/load.h"

#include <algorithm>

#include "backend/backend.h"
#include "base/allocate.h"
#include "base/error.h"
#include "program/assemble.h"
#include "program/file/reader.h"

namespace trivet {
namespace {

// A run reads the whole of every packed form, but perhaps little of a table.
void prefetch_forms(const Blueprint& blueprint) {
  for (const auto& [node, record] : blueprint.records) {
    if (const Tensor* form = record.form.tensor.get()) {
      prefetch({form->data(), form->byte_size()});
    }
  }
}

std::string describe_repacking(const ProgramData& data, const std::string& meant, size_t count) {
  const std::string used = name_of(data.target.instruction_set);
  const auto reached = std::ranges::find(data.devices, data.device_command, &DeviceChoice::command);
  if (!data.device_command.empty() && reached != data.devices.end()) {
    return fmt::format(
        "the weights of {} of the file's nodes were packed again, for {} here and {} on the "
        "device; "
        "compile it again with the device's command to start sooner",
        count, used, name_of(reached->instruction_set));
  }
  const char* maker =
      data.devices.empty() ? "by another release" : "for another device, or by another release";
  return fmt::format(
      "the file was compiled {}, so the weights of {} of its nodes were packed again for {}; "
      "compile it again to start sooner",
      used == meant ? maker : "for " + meant, count, used);
}

Program open(const SharedBytes& bytes, const LoadOptions& options) {
  Blueprint blueprint =
      file::read(bytes, options.check_weights ? file::Check::everything : file::Check::structure);
  const std::string meant = blueprint.options.target;
  const std::optional<InstructionSet> known = find_instruction_set(meant);
  if (!known || !is_usable(*known)) {
    blueprint.options.target.clear();
  }
  drop_absent_backends(blueprint.options);
  blueprint.options.device_command = options.device_command;
  blueprint.options.opencl_device = options.opencl_device;
  Weights weights(Weights::Source::lasting);
  const auto [data, packed_count, moved_count, nodes] = assemble(blueprint, weights);
  prefetch_forms(blueprint);

  // Nodes that move are packed again too, which the second notice covers.
  if (packed_count > 0 && (moved_count == 0 || meant != name_of(data->target.instruction_set))) {
    data->notices.push_back(printable(describe_repacking(*data, meant, packed_count)));
  }
  if (moved_count > 0) {
    data->notices.push_back(
        fmt::format("{} of the file's nodes were placed again, since their backends are absent "
                    "or declined them",
                    moved_count));
  }
  data->image.loaded = bytes;
  return Program(data);
}

}  // namespace

bool is_compiled(const std::filesystem::path& path) {
  return file::is_program(map_file(path).bytes);
}

Program load(const std::filesystem::path& path, const LoadOptions& options) {
  const SharedBytes file = map_file(path);
  return with_context([&] { return fmt::format("'{}'", path.string()); },
                      [&] { return load_in_place(file.bytes, file.owner, options); });
}

Program load(std::span<const std::byte> bytes, const LoadOptions& options) {
  LoadOptions copying = options;
  copying.copy = true;
  return load_in_place(bytes, nullptr, copying);
}

Program load_in_place(std::span<const std::byte> bytes, std::shared_ptr<const void> owner,
                      const LoadOptions& options) {
  if (!options.copy && !is_aligned(bytes.data())) {
    fail(ErrorCode::bad_argument, "bytes that are loaded in place must be aligned to {}",
         kAlignment);
  }
  const SharedBytes given = {bytes, std::move(owner)};
  return with_memory_limit(
      [&] { return open(options.copy ? aligned_copy(bytes) : given, options); });
}

}  // namespace trivet

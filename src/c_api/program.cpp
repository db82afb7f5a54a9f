#include "c_api/program.h"

#include "c_api/boundary.h"
#include "program/program_data.h"
#include "trivet/load.h"

namespace {

using trivet::ErrorCode;
using trivet::c_api::array;
using trivet::c_api::create;
using trivet::c_api::guarded;
using trivet::c_api::present;
using trivet::c_api::read_options;

static_assert(TRIVET_BOOL == static_cast<int>(trivet::DataType::boolean));

trivet::LoadOptions load_options(const trivet_load_options& given) {
  return {.copy = given.copy,
          .check_weights = given.check_weights,
          .device_command = trivet::c_api::texts(given.device_command, given.device_argument_count,
                                                 "device_command"),
          .opencl_device = given.opencl_device != nullptr ? given.opencl_device : ""};
}

int64_t size_or_varying(const trivet::Dim& size) {
  return size.is_known() ? size.value() : -1;
}

template <class Items>
auto* item(const Items& items, size_t index) {
  return index < items.size() ? &*std::next(items.begin(), index) : nullptr;
}

const trivet_tensor_info* info_of(const trivet_program& handle,
                                  const std::vector<trivet_program::Infos>& lists,
                                  const char* entry_point, size_t index) {
  const std::vector<trivet::EntryPoint>& all = handle.program.entry_points();
  const std::string_view name = entry_point != nullptr ? entry_point : "";
  const auto found =
      name.empty() ? all.begin() : std::ranges::find(all, name, &trivet::EntryPoint::name);
  return found != all.end() ? item(lists[found - all.begin()], index) : nullptr;
}

}  // namespace

trivet_program::trivet_program(trivet::Program source) : program(std::move(source)) {
  for (const trivet::EntryPoint& entry_point : program.entry_points()) {
    inputs.push_back(describe(entry_point.inputs));
    outputs.push_back(describe(entry_point.outputs));
  }
  states = describe(program.states());
  for (const trivet::NodePlacement& node : program.placement()) {
    placement.push_back({node.node.c_str(), node.op.c_str(), node.backend.c_str(),
                         node.reason.c_str(), node.partition, size_or_varying(node.bytes_in),
                         size_or_varying(node.bytes_out), node.heavy, node.pinned, node.measured});
  }
}

trivet_program::Infos trivet_program::describe(const std::vector<trivet::TensorInfo>& tensors) {
  Infos infos;
  for (const trivet::TensorInfo& tensor : tensors) {
    trivet::Shape& shape = shapes_.emplace_back();
    std::vector<const char*>& size_names = name_lists_.emplace_back();
    for (const trivet::Dim& size : tensor.shape.value_or(trivet::Dims{})) {
      const bool named = !size.is_known() && !size.is_anonymous();
      shape.push_back(size_or_varying(size));
      size_names.push_back(named ? names_.emplace_back(to_string(size)).c_str() : nullptr);
    }
    trivet_tensor_info info{.name = tensor.name.c_str(),
                            .dtype = static_cast<trivet_dtype>(tensor.dtype),
                            .optional = tensor.optional,
                            .has_rank = tensor.shape.has_value(),
                            .rank = shape.size(),
                            .shape = shape.data(),
                            .size_names = size_names.data()};
    if (const auto& scheme = tensor.quantization) {
      info.scale_count = scheme->scales.size();
      info.scales = scheme->scales.data();
      info.zero_points = scheme->zero_points.data();
      info.quantization_axis = scheme->axis;
    }
    infos.push_back(info);
  }
  return infos;
}

trivet_status trivet_load_file(const char* path, const trivet_load_options* options,
                               trivet_program** program) {
  return create(program, "program", [&] {
    return trivet::load(present(path, "path"), load_options(read_options(options)));
  });
}

trivet_status trivet_load_memory(const void* data, size_t bytes, const trivet_load_options* options,
                                 trivet_program** program) {
  return create(program, "program", [&] {
    const trivet_load_options given = read_options(options);
    const std::span file = array(static_cast<const std::byte*>(data), bytes, "data");
    return given.in_place ? trivet::load_in_place(file, nullptr, load_options(given))
                          : trivet::load(file, load_options(given));
  });
}

trivet_status trivet_program_save_file(const trivet_program* program, const char* path) {
  return guarded([&] { present(program, "program")->program.save(present(path, "path")); });
}

trivet_status trivet_program_save_memory(const trivet_program* program, void* buffer,
                                         size_t capacity, size_t* bytes) {
  return guarded([&] {
    const trivet::file::Contents contents(present(program, "program")->program.data().image);
    *present(bytes, "bytes") = contents.size();
    if (buffer == nullptr) {
      return;
    }
    if (capacity < *bytes) {
      trivet::fail(ErrorCode::limit, "the buffer has {} bytes, but the file takes {}", capacity,
                   *bytes);
    }
    contents.copy_to(static_cast<std::byte*>(buffer));
  });
}

void trivet_program_free(trivet_program* program) {
  delete program;
}

const char* trivet_program_entry_point(const trivet_program* program, size_t index) {
  const auto* found = program ? item(program->program.entry_points(), index) : nullptr;
  return found ? found->name.c_str() : nullptr;
}

const trivet_tensor_info* trivet_program_input(const trivet_program* program,
                                               const char* entry_point, size_t index) {
  return program ? info_of(*program, program->inputs, entry_point, index) : nullptr;
}

const trivet_tensor_info* trivet_program_output(const trivet_program* program,
                                                const char* entry_point, size_t index) {
  return program ? info_of(*program, program->outputs, entry_point, index) : nullptr;
}

const trivet_tensor_info* trivet_program_state(const trivet_program* program, size_t index) {
  return program ? item(program->states, index) : nullptr;
}

const trivet_placement* trivet_program_placement(const trivet_program* program, size_t index) {
  return program ? item(program->placement, index) : nullptr;
}

const char* trivet_program_notice(const trivet_program* program, size_t index) {
  const std::string* found = program ? item(program->program.notices(), index) : nullptr;
  return found ? found->c_str() : nullptr;
}

const char* trivet_program_metadata_key(const trivet_program* program, size_t index) {
  const auto* found = program ? item(program->program.metadata(), index) : nullptr;
  return found ? found->first.c_str() : nullptr;
}

const char* trivet_program_metadata(const trivet_program* program, const char* key) {
  if (program == nullptr || key == nullptr) {
    return nullptr;
  }
  for (const auto& [name, value] : program->program.metadata()) {
    if (name == key) {
      return value.c_str();
    }
  }
  return nullptr;
}

const char* trivet_program_instruction_set(const trivet_program* program) {
  return program ? program->program.instruction_set() : nullptr;
}

// trivet inspect: what a model takes and gives, its memory, and where its nodes run and why. For a
// model that cannot run, everything that blocks it.

#include <fmt/format.h>

#include "analysis/json.h"
#include "base/error.h"
#include "cli/commands.h"
#include "cli/dot.h"
#include "cli/inputs.h"
#include "cli/model.h"
#include "cli/placement.h"
#include "cli/text.h"
#include "program/file/reader.h"
#include "program/find_name.h"
#include "text/cache.h"
#include "trivet/import.h"

namespace trivet::cli {
namespace {

constexpr size_t kMaxMetadataLength = 100;

// The arena depends on the inputs' shapes and may on their values, so a run measures it.
struct Arena {
  std::optional<size_t> bytes;
  std::string note;  // the inputs that it was measured on, or why it could not be
  Sizes sizes;       // that those inputs give the symbols
};

Sizes sizes_of_symbols(const Inputs& inputs) {
  const std::vector<TensorInfo>& infos = inputs.entry_point().inputs;
  Sizes sizes;
  for (const auto& [name, tensor] : inputs.tensors()) {
    const std::optional<Dims>& declared = infos[find_name(infos, name, "input")].shape;
    for (size_t axis = 0; declared && axis < declared->size(); ++axis) {
      sizes.emplace(to_string((*declared)[axis]), tensor.shape()[axis]);
    }
  }
  return sizes;
}

Arena measure_arena(const Program& program, const CommonOptions& common) {
  Inputs inputs(program, common);
  Arena arena;
  try {
    inputs.make_up();
    arena.sizes = sizes_of_symbols(inputs);
    Executor executor(program, common.executor);
    text::make_cache_if_needed(executor, inputs.tensors());
    executor.run(inputs.entry_point().name, inputs.tensors());
    arena.bytes = executor.statistics().arena_bytes;
    arena.note = "for " + inputs.describe();
  } catch (const Error& error) {
    const bool is_the_device = error.code() == ErrorCode::device_lost;
    arena.note = is_the_device ? "" : "a run on made-up inputs failed (see --shape): ";
    arena.note += error.what();
  }
  return arena;
}

// With just the length of each list that makes up a vocabulary.
Metadata shown_metadata(const Program& program) {
  Metadata shown;
  for (const auto& [key, value] : program.metadata()) {
    const bool is_list = key.starts_with("tokenizer.ggml.") && value.ends_with('\n');
    shown[key] = is_list ? count_of(std::ranges::count(value, '\n'), "element") : value;
  }
  return shown;
}

std::string describe_use(const TensorInfo& info) {
  std::vector<std::string> notes;
  if (const auto& scheme = info.quantization) {
    notes.push_back(
        scheme->per_tensor()
            ? fmt::format("scale {}, zero point {}", scheme->scales[0], scheme->zero_points[0])
            : fmt::format("{} scales along axis {}", scheme->scales.size(), scheme->axis));
  }
  if (info.optional) {
    notes.emplace_back("optional");
  }
  return fmt::format("{}", fmt::join(notes, "; "));
}

Table tensor_table(const std::vector<TensorInfo>& tensors) {
  Table table;
  for (const TensorInfo& info : tensors) {
    table.push_back({info.name, to_string(type_of(info)), describe_use(info)});
  }
  return table;
}

const char* precision_of(const CompileOptions& options) {
  return options.precision == Precision::relaxed ? "relaxed" : "full";
}

void print_text(const Program& program, const Arena& arena,
                const std::optional<CompileOptions>& stored) {
  if (stored) {
    Table table = {{"target", stored->target}, {"precision", precision_of(*stored)}};
    for (const std::string& device : program.tuned_devices()) {
      table.push_back({"tuned on", device});
    }
    print_section("Compiled for", table);
  }
  for (const auto& [name, inputs, outputs] : program.entry_points()) {
    const std::string whose =
        program.entry_points().size() > 1 ? fmt::format(" of '{}'", name) : "";
    print_section("Inputs" + whose, tensor_table(inputs));
    print_section("Outputs" + whose, tensor_table(outputs));
  }
  print_section("State", tensor_table(program.states()));
  Table metadata;
  for (const auto& [key, value] : shown_metadata(program)) {
    metadata.push_back({key, abridge(value, kMaxMetadataLength)});
  }
  print_section("Metadata", metadata);
  print_section("Memory",
                {{"weights", format_bytes(program.weight_bytes())},
                 {"arena", arena.bytes ? format_bytes(*arena.bytes) : "unknown", arena.note}});
  print_placement(program, arena.sizes);
}

Json quantization_json(const Quantization& scheme) {
  return Json::object({
      {"scales", Json::array(scheme.scales, [](float scale) { return double{scale}; })},
      {"zero_points", Json::array(scheme.zero_points, [](int32_t zero) { return int64_t{zero}; })},
      {"axis", scheme.axis},
  });
}

Json tensor_json(const TensorInfo& info) {
  return Json::object(
      {{"name", info.name},
       {"dtype", name_of(info.dtype)},
       {"shape", info.shape ? Json::array(*info.shape) : Json()},
       {"quantization", info.quantization ? quantization_json(*info.quantization) : Json()},
       {"optional", info.optional}});
}

Json entry_point_json(const EntryPoint& entry_point) {
  return Json::object({{"name", entry_point.name},
                       {"inputs", Json::array(entry_point.inputs, tensor_json)},
                       {"outputs", Json::array(entry_point.outputs, tensor_json)}});
}

void print_json(const Program& program, const EntryPoint& chosen, const Arena& arena,
                const std::optional<CompileOptions>& stored,
                const std::vector<std::string>& warnings) {
  const Metadata metadata = shown_metadata(program);
  const Json report = Json::object({
      {"inputs", Json::array(chosen.inputs, tensor_json)},
      {"outputs", Json::array(chosen.outputs, tensor_json)},
      {"entry_points", Json::array(program.entry_points(), entry_point_json)},
      {"states", Json::array(program.states(), tensor_json)},
      {"metadata", Json::object({metadata.begin(), metadata.end()})},
      {"weight_bytes", program.weight_bytes()},
      {"arena_bytes", arena.bytes ? Json(*arena.bytes) : Json()},
      {"arena_note", arena.note},
      {"instruction_set", program.instruction_set()},
      {"compiled_for",
       stored ? Json::object({{"target", stored->target}, {"precision", precision_of(*stored)}})
              : Json()},
      {"tuned_devices", Json::array(program.tuned_devices())},
      {"measurement", program.measurement()},
      {"placement", placement_json(program)},
      {"partitions", partitions_json(program, arena.sizes)},
      {"notices", Json::array(program.notices())},
      {"warnings", Json::array(warnings)},
      {"blockers", Json::array({})},
  });
  print(report);
}

void print_program(const CommonOptions& common) {
  const Program program = open_program(common, {}, {.check_weights = true});
  const Arena arena = measure_arena(program, common);
  const std::vector<std::string> warnings = find_warnings(program);
  if (common.json) {
    print_json(program, program.entry_point(common.entry_point), arena, stored_options(common),
               warnings);
  } else {
    print_text(program, arena, stored_options(common));
  }
  for (const std::string& warning : warnings) {
    complain("warning: " + warning);
  }
}

void print_blockers(const std::vector<Blocker>& blockers, bool json) {
  if (json) {
    const auto blocker_json = [](const Blocker& blocker) {
      return Json::object(
          {{"what", blocker.what}, {"count", blocker.count}, {"first_node", blocker.first_node}});
    };
    print(Json::object({{"blockers", Json::array(blockers, blocker_json)}}));
    return;
  }
  Table table;
  for (const auto& [what, count, first_node] : blockers) {
    table.push_back({what, count_of(count, "time"),
                     first_node.empty() ? "" : fmt::format("first at '{}'", first_node)});
  }
  print_section("Blockers", table);
}

void print_dot(const CommonOptions& common) {
  const auto chosen = [&](const auto& entries) -> const auto& {
    return entries[find_entry_point(entries, common.entry_point)];
  };
  if (is_compiled(common.model)) {
    const Blueprint stored = file::read(map_file(common.model), file::Check::everything);
    fmt::print("{}", to_dot(*chosen(stored.entries).graph));
  } else {
    fmt::print("{}", to_dot(optimize(chosen(import_entry_points(common.model)).graph)));
  }
}

}  // namespace

void inspect(const CommonOptions& common, const InspectOptions& options) {
  if (options.dot) {
    return print_dot(common);
  }
  try {
    print_program(common);
  } catch (const UnsupportedModel& error) {
    print_blockers(error.blockers(), common.json);
    fail(error.code(), "'{}' cannot run: it has {}", common.model,
         count_of(error.blockers().size(), "blocker"));
  }
}

}  // namespace trivet::cli

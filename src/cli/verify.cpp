// trivet verify: each command's errors against the reference, and the first one at fault.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "cli/fallbacks.h"
#include "cli/model.h"
#include "cli/text.h"
#include "io/npz.h"

namespace trivet::cli {
namespace {

// Arrays that have no names of their own stand for the outputs in order.
NamedTensors read_expected(const std::string& path, const EntryPoint& entry_point) {
  NamedTensors expected;
  for (const io::InputData& data : io::read_input_file(path)) {
    const auto* array = std::get_if<Tensor>(&data.content);
    const bool is_named = data.archived && !data.name.starts_with("arr_");
    if (array == nullptr || (!is_named && expected.size() >= entry_point.outputs.size())) {
      fail(ErrorCode::bad_argument, "'{}' must hold arrays for the model's {}", path,
           count_of(entry_point.outputs.size(), "output"));
    }
    expected.push_back({is_named ? data.name : entry_point.outputs[expected.size()].name, *array});
  }
  if (expected.empty()) {
    fail(ErrorCode::bad_argument, "'{}' holds no arrays", path);
  }
  return expected;
}

void save(const Reproducer& reproducer, const std::filesystem::path& folder,
          std::optional<double> tolerance) {
  std::error_code ignored;  // saving then says why it cannot
  create_directories(folder, ignored);
  reproducer.program.save(folder / "piece.trivet");
  write_file(folder / "inputs.npz", io::write_npz(reproducer.inputs));
  write_file(folder / "expected.npz", io::write_npz(reproducer.expected));
  complain(fmt::format("wrote a reproducer; in '{}', run `trivet verify piece.trivet inputs.npz{}`",
                       folder.string(),
                       tolerance ? fmt::format(" --tolerance {}", *tolerance) : ""));
}

std::string format_error(double error) {
  return error == 0 ? "0" : fmt::format("{:.1e}", error);
}

std::string describe(const std::optional<NonFinite>& first, const Verification& found) {
  return !first ? "none"
                : fmt::format("'{}'{}", found.commands[first->command].node,
                              first->in_reference_too ? ", on the reference too" : "");
}

void print_text(const Verification& found, const Inputs& inputs) {
  Table commands = {{"Op", "Backend", "Own", "Accumulated", "Nodes"}};
  for (const CheckedCommand& command : found.commands) {
    commands.push_back({command.op, command.backend,
                        format_error(command.own_error) + (command.faulty() ? " FAULT" : ""),
                        format_error(command.accumulated_error),
                        describe_sources(command.node, command.sources)});
  }
  print_section("Commands", found.commands.empty() ? Table() : commands);
  Table outputs;
  for (const auto& [name, error, from_expected, reference_from_expected] : found.outputs) {
    outputs.push_back({name, format_error(error) + " from the reference",
                       !from_expected ? ""
                                      : fmt::format("{} from the expected, as the reference is {}",
                                                    format_error(*from_expected),
                                                    format_error(*reference_from_expected))});
  }
  print_section("Outputs", outputs);
  print_section("Result", {{"inputs", inputs.describe()},
                           {"first NaN", describe(found.first_nan, found)},
                           {"first infinity", describe(found.first_infinity, found)},
                           {"fault", found.fault.empty() ? "none" : found.fault}});
}

// JSON has no infinity, so that is the one error that is null.
Json command_json(const CheckedCommand& command) {
  return Json::object({{"node", command.node},
                       {"op", command.op},
                       {"sources", Json::array(command.sources)},
                       {"backend", command.backend},
                       {"own_error", command.own_error},
                       {"accumulated_error", command.accumulated_error},
                       {"tolerance", command.tolerance},
                       {"faulty", command.faulty()},
                       {"failure", command.failure}});
}

Json output_json(const CheckedOutput& output) {
  Json::Fields fields = {{"name", output.name}, {"error", output.error}};
  if (output.error_from_expected) {
    fields.emplace_back("error_from_expected", *output.error_from_expected);
    fields.emplace_back("reference_from_expected", *output.reference_from_expected);
  }
  return Json::object(fields);
}

void print_json(const Verification& found, const Inputs& inputs) {
  const auto first_json = [&](const std::optional<NonFinite>& first) {
    return !first ? Json()
                  : Json::object({{"node", found.commands[first->command].node},
                                  {"in_reference_too", first->in_reference_too}});
  };
  print(Json::object({
      {"inputs", inputs.json()},
      {"assumed_sizes", inputs.assumed_sizes()},
      {"fault", found.fault.empty() ? Json() : Json(found.fault)},
      {"first_faulty",
       found.first_faulty ? command_json(found.commands[*found.first_faulty]) : Json()},
      {"first_nan", first_json(found.first_nan)},
      {"first_infinity", first_json(found.first_infinity)},
      {"outputs", Json::array(found.outputs, output_json)},
      {"commands", Json::array(found.commands, command_json)},
  }));
}

}  // namespace

void verify(const CommonOptions& common, const VerifyCommandOptions& options) {
  const Program program =
      open_program(common, samples_from(options.inputs), {.check_weights = true});
  Inputs inputs(program, common);
  inputs.read(options.inputs);
  VerifyOptions wanted{.tolerance = options.tolerance};
  if (!options.expected.empty()) {
    with_context([] { return "--expect needs the other runtime's inputs"; },
                 [&] { inputs.tensors(); });
    wanted.expected = read_expected(options.expected, inputs.entry_point());
  }
  inputs.make_up();
  const Verification found = verify_program(program, inputs, common, wanted);
  warn_of_fallbacks(program);
  (common.json ? print_json : print_text)(found, inputs);
  if (!options.reproducer.empty() && found.reproducer) {
    save(*found.reproducer, options.reproducer, options.tolerance);
  } else if (!options.reproducer.empty()) {
    complain("no reproducer was written, since there is no faulty command that can run alone");
  }
  if (!found.fault.empty()) {
    fail(ErrorCode::bad_argument, "{}", found.fault);
  }
}

}  // namespace trivet::cli

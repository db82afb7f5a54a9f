// trivet profile: each command's time against this machine's peak, and a trace of one run.

#include "trivet/profile.h"

#include "analysis/json.h"
#include "base/error.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/fallbacks.h"
#include "cli/inputs.h"
#include "cli/model.h"
#include "cli/profile_text.h"
#include "cli/progress.h"
#include "cli/text.h"
#include "cli/trace.h"
#include "trivet/report.h"

namespace trivet::cli {
namespace {

Json type_json(const ValueType& type) {
  return Json::object(
      {{"dtype", name_of(type.dtype)}, {"shape", type.shape ? Json::array(*type.shape) : Json()}});
}

Json command_json(const CommandProfile& command, const Peaks& peaks) {
  return Json::object({
      {"node", command.node.name},
      {"op", command.node.op},
      {"sources", Json::array(command.node.sources)},
      {"operands", Json::array(command.node.operands, type_json)},
      {"results", Json::array(command.node.results, type_json)},
      {"backend", command.backend},
      {"kernel", command.kernel},
      {"calls", command.calls},
      {"tasks", command.tasks},
      {"seconds", command.seconds},
      {"thread_seconds", command.thread_seconds},
      {"arithmetic", is_float(command.cost.arithmetic) ? "float" : "integer"},
      {"operations", 2 * command.cost.multiply_adds},
      {"operations_per_second", command.operations_per_second()},
      {"arithmetic_share", command.arithmetic_share(peaks)},
      {"bytes", command.cost.bytes},
      {"bytes_per_second", command.bytes_per_second()},
      {"memory_share", command.memory_share(peaks)},
  });
}

void print_json(const Program& program, const Inputs& inputs, const Profile& profile,
                const Peaks& peaks) {
  const auto against_peaks = [&](const CommandProfile& command) {
    return command_json(command, peaks);
  };
  const Json report = Json::object({
      {"inputs", inputs.json()},
      {"assumed_sizes", inputs.assumed_sizes()},
      {"threads", int64_t{profile.threads}},
      {"instruction_set", program.instruction_set()},
      {"peaks", Json::object({{"float_operations_per_second", peaks.float_operations},
                              {"integer_operations_per_second", peaks.integer_operations},
                              {"bf16_operations_per_second", peaks.bf16_operations},
                              {"memory_bytes_per_second", peaks.memory_bytes}})},
      {"runs", profile.runs},
      {"run_seconds", profile.run_seconds},
      {"command_seconds", command_seconds(profile)},
      {"commands", Json::array(profile.commands, against_peaks)},
  });
  print(report);
}

void print_text(const Program& program, const Inputs& inputs, const Profile& profile,
                const Peaks& peaks) {
  print_profile_tables(profile, peaks);
  const std::string bf16 =
      peaks.bf16_operations > 0 ? fmt::format("{:.0f} in bf16, ", peaks.bf16_operations / 1e9) : "";
  print_section(
      "Run",
      {
          {"inputs", inputs.describe()},
          {"threads", fmt::format("{}, {}", profile.threads, program.instruction_set())},
          {"peak",
           fmt::format("{:.0f} GFLOP/s in floats, {}{:.0f} in integers; {:.1f} GB/s from memory",
                       peaks.float_operations / 1e9, bf16, peaks.integer_operations / 1e9,
                       peaks.memory_bytes / 1e9)},
          {"commands", format_seconds(command_seconds(profile))},
          {"unobserved", fmt::format("{}, the median of {}", format_seconds(profile.run_seconds),
                                     count_of(profile.runs, "run"))},
      });
}

}  // namespace

void profile(const CommonOptions& common, const ProfileCommandOptions& options) {
  expect_other_file(common.model, options.trace);
  expect_other_file(common.model, options.report);
  const Program program = open_program(common, samples_from(options.bench.inputs));
  Inputs inputs(program, common);
  inputs.read(options.bench.inputs);
  inputs.make_up();
  std::optional<Progress> progress;
  const ProfileOptions wanted{.entry_point = common.entry_point,
                              .threads = common.executor.threads,
                              .runs = static_cast<size_t>(options.bench.runs),
                              .progress = show_in(progress)};
  const Profile found =
      with_context([&] { return "on the inputs " + inputs.describe(); },
                   [&] { return trivet::profile(program, inputs.tensors(), wanted); });
  progress.reset();
  if (!options.trace.empty()) {
    const std::string trace = chrome_trace(found);
    write_file(options.trace, std::as_bytes(std::span(trace)));
  }
  const Peaks peaks = measure_peaks(program, found.threads);
  if (!options.report.empty()) {
    const std::optional<Verification> checked =
        options.verify ? std::optional(verify_program(program, inputs, common)) : std::nullopt;
    const std::string page = html_report(program, found, peaks,
                                         {std::filesystem::path(common.model).filename(),
                                          common.entry_point, checked ? &*checked : nullptr});
    write_file(options.report, std::as_bytes(std::span(page)));
    if (checked && !checked->fault.empty()) {
      complain("warning: " + checked->fault);
    }
  }
  warn_of_fallbacks(program);
  (common.json ? print_json : print_text)(program, inputs, found, peaks);
}

}  // namespace trivet::cli

// trivet bench: how long a model takes to compile or load, to bind and to run.

#include <algorithm>

#include "analysis/json.h"
#include "base/error.h"
#include "cli/commands.h"
#include "cli/fallbacks.h"
#include "cli/inputs.h"
#include "cli/model.h"
#include "cli/rates.h"
#include "cli/stopwatch.h"
#include "cli/text.h"

namespace trivet::cli {
namespace {

constexpr double kBudgetSeconds = 1;
constexpr size_t kMinRuns = 5;
constexpr size_t kMaxRuns = 100'000;

// In seconds.
struct Timings {
  bool loaded = false;
  double compile = 0;  // or load
  double bind = 0;
  double first_run = 0;      // after its bind
  std::vector<double> runs;  // shortest first

  double best() const { return runs.front(); }
  double median() const { return (runs[runs.size() / 2] + runs[(runs.size() - 1) / 2]) / 2; }
};

void time_runs(Executor& executor, const Inputs& inputs, size_t count, Timings& timings) {
  const NamedTensors tensors = inputs.tensors();
  NamedTensors outputs;
  const auto time_one = [&] {
    const Stopwatch watch;
    executor.run(inputs.entry_point().name, tensors, outputs);
    return watch.seconds();
  };
  const double first = time_one();
  timings.bind = executor.statistics().bind_seconds;
  timings.first_run = first - timings.bind;

  const Stopwatch total;
  const auto wants_more = [&](size_t done) {
    return count > 0 ? done < count
                     : done < kMinRuns || (done < kMaxRuns && total.seconds() < kBudgetSeconds);
  };
  while (wants_more(timings.runs.size())) {
    timings.runs.push_back(time_one());
  }
  std::ranges::sort(timings.runs);
}

void print_text(const Executor& executor, const Inputs& inputs, const Timings& timings) {
  print_table({
      {"inputs", inputs.describe()},
      {"threads", fmt::format("{}, {}", executor.threads(), executor.program().instruction_set())},
      {timings.loaded ? "load" : "compile", format_seconds(timings.compile)},
      {"bind", format_seconds(timings.bind)},
      {"first run", format_seconds(timings.first_run)},
      {"best", format_seconds(timings.best())},
      {"median", fmt::format("{} of {}", format_seconds(timings.median()),
                             count_of(timings.runs.size(), "run"))},
  });
}

void print_json(const Executor& executor, const Inputs& inputs, const Timings& timings) {
  const Json report = Json::object({
      {"inputs", inputs.json()},
      {"assumed_sizes", inputs.assumed_sizes()},
      {"threads", int64_t{executor.threads()}},
      {"instruction_set", executor.program().instruction_set()},
      {timings.loaded ? "load_seconds" : "compile_seconds", timings.compile},
      {"bind_seconds", timings.bind},
      {"first_run_seconds", timings.first_run},
      {"runs", timings.runs.size()},
      {"best_seconds", timings.best()},
      {"median_seconds", timings.median()},
  });
  print(report);
}

}  // namespace

void bench(const CommonOptions& common, const BenchOptions& options) {
  const Stopwatch watch;
  const Program program = open_program(common, samples_from(options.inputs));
  Timings timings{.compile = watch.seconds()};
  timings.loaded = loads(common);
  if (is_language_model(program)) {
    return bench_rates(program, timings.compile, common, options);
  }
  if (options.rates.prompt || options.rates.decode || options.rates.depth) {
    fail(ErrorCode::bad_argument,
         "--prompt-tokens, --decode-tokens and --depth are for language models");
  }

  Inputs inputs(program, common);
  inputs.read(options.inputs);
  inputs.make_up();
  Executor executor(program, common.executor);
  with_context([&] { return "on the inputs " + inputs.describe(); },
               [&] { time_runs(executor, inputs, options.runs, timings); });

  warn_of_fallbacks(program);
  (common.json ? print_json : print_text)(executor, inputs, timings);
}

}  // namespace trivet::cli

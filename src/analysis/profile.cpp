#include "trivet/profile.h"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

#include "analysis/shared_time.h"
#include "backend/reporter.h"
#include "text/cache.h"
#include "trivet/executor.h"

namespace trivet {
namespace {

constexpr double kBudgetSeconds = 1;
constexpr size_t kMinRuns = 5;
constexpr size_t kMaxRuns = 1000;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

double ratio(double amount, double whole) {
  return whole > 0 ? amount / whole : 0;
}

// Gathers runs into a Profile. Its work within a run is kept small, since that delays the rest.
class Recorder final : public Observer {
 public:
  void on_command(const ObservedCommand& command) override {
    const size_t place = place_of(command);
    CommandProfile& total = rows_[place].total;
    total.calls += 1;
    total.tasks += static_cast<double>(command.tasks.size());
    total.cost.multiply_adds += command.cost.multiply_adds;
    total.cost.bytes += command.cost.bytes;
    for (const auto& [thread, time] : command.tasks) {
      tasks_.push_back({.command = place,
                        .thread = thread,
                        .start = Interval{start_, time.start}.seconds(),
                        .seconds = time.seconds()});
    }
  }

  // Forgets the runs so far, but keeps the memory that they needed.
  void restart() {
    for (Row& row : rows_) {
      row.total.calls = row.total.tasks = row.total.cost.multiply_adds = row.total.cost.bytes = 0;
    }
    tasks_.clear();
  }

  template <class Run>
  void record(const Run& run) {
    start_ = Interval::Clock::now();
    const double seconds = timed(run).seconds();
    const std::vector<double> shares = share_time(tasks_, rows_.size());
    ++runs_;
    for (size_t i = 0; i < rows_.size(); ++i) {
      // A command counts as 0 in the runs that took another branch.
      rows_[i].seconds.resize(runs_);
      rows_[i].seconds.back() = shares[i];
      rows_[i].thread_seconds.resize(runs_);
    }
    for (const TracedTask& task : tasks_) {
      rows_[task.command].thread_seconds.back() += task.seconds;
    }
    if (seconds < fastest_seconds_) {
      fastest_seconds_ = seconds;
      fastest_ = tasks_;
    }
    tasks_.clear();
  }

  void fill(Profile& profile) const {
    profile.runs = runs_;
    profile.trace = fastest_;
    const auto runs = static_cast<double>(runs_);
    for (const Row& row : rows_) {
      CommandProfile& command = profile.commands.emplace_back(row.total);
      command.calls /= runs;
      command.tasks /= runs;
      command.cost.multiply_adds /= runs;
      command.cost.bytes /= runs;
      command.seconds = median(row.seconds);
      command.thread_seconds = median(row.thread_seconds);
    }
  }

 private:
  struct Row {
    CommandProfile total;  // with counts that are sums over the runs
    std::vector<double> seconds;
    std::vector<double> thread_seconds;
  };

  // On other shapes, a node's commands may have other kernels.
  using Key = std::tuple<const void*, uint32_t, const void*>;

  size_t place_of(const ObservedCommand& command) {
    const Key key{command.node->identity, command.index, command.kernel};
    const auto [entry, is_new] = places_.try_emplace(key, rows_.size());
    if (is_new) {
      rows_.push_back({.total = {.node = *command.node,
                                 .backend = command.backend,
                                 .kernel = command.kernel,
                                 .remote = command.remote,
                                 .cost = {.arithmetic = command.cost.arithmetic}}});
    }
    return entry->second;
  }

  std::map<Key, size_t> places_;
  std::vector<Row> rows_;
  size_t runs_ = 0;
  Interval::Clock::time_point start_;
  std::vector<TracedTask> tasks_;  // of this run
  std::vector<TracedTask> fastest_;
  double fastest_seconds_ = std::numeric_limits<double>::infinity();
};

}  // namespace

double CommandProfile::operations_per_second() const {
  return ratio(2 * cost.multiply_adds, seconds);
}

double CommandProfile::bytes_per_second() const {
  return ratio(cost.bytes, seconds);
}

double CommandProfile::arithmetic_share(const Peaks& peaks) const {
  const double floats =
      cost.arithmetic == DataType::bf16 ? peaks.bf16_operations : peaks.float_operations;
  return ratio(operations_per_second(),
               is_float(cost.arithmetic) ? floats : peaks.integer_operations);
}

double CommandProfile::memory_share(const Peaks& peaks) const {
  return ratio(bytes_per_second(), peaks.memory_bytes);
}

Profile profile(const Program& program, const NamedTensors& inputs, const ProfileOptions& options) {
  const std::string& entry_point = program.entry_point(options.entry_point).name;
  NamedTensors outputs;
  Profile result;
  Recorder recorder;
  size_t runs = 0;
  size_t done = 0;
  const auto advance = [&] {
    if (options.progress && done == 0) {
      options.progress(0, 2 * runs);
    }
    ++done;
    if (options.progress) {
      options.progress(done, 2 * runs);
    }
  };
  // One executor at a time, so that neither's threads spin on the other's cores.
  {
    Executor executor(program, {.threads = options.threads, .observer = &recorder});
    text::make_cache_if_needed(executor, inputs);
    const auto run = [&] { executor.run(entry_point, inputs, outputs); };
    run();
    recorder.restart();
    const double first = timed([&] { recorder.record(run); }).seconds();
    runs = options.runs > 0
               ? options.runs
               : std::clamp(static_cast<size_t>(ratio(kBudgetSeconds, first)), kMinRuns, kMaxRuns);
    advance();
    for (size_t i = 1; i < runs; ++i) {
      recorder.record(run);
      advance();
    }
    recorder.fill(result);
  }

  Executor executor(program, {.threads = options.threads});
  text::make_cache_if_needed(executor, inputs);
  const auto run = [&] { executor.run(entry_point, inputs, outputs); };
  run();
  std::vector<double> seconds(result.runs);
  for (double& each : seconds) {
    each = timed(run).seconds();
    advance();
  }
  result.threads = executor.threads();
  result.run_seconds = median(std::move(seconds));
  return result;
}

}  // namespace trivet

#include "compiler/measure/auto_placement.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "compiler/measure/timings.h"
#include "ops/op_kind.h"
#include "program/offload_cost.h"
#include "program/overlap.h"

namespace trivet {
namespace {

// A placement must beat a simpler one by this much, or it may have won by noise.
constexpr double kLeastGain = 0.05;
constexpr int kRematches = 2;

constexpr const char* kMix = "the best mix";

std::string describe_seconds(double seconds) {
  return seconds < 1e-3 ? fmt::format("{:.1f} us", seconds * 1e6)
                        : fmt::format("{:.2f} ms", seconds * 1e3);
}

// An emulator's times say nothing of a DSP, and a `device` on this machine is `cpu` with a detour,
// so those must be named. `cpu` comes first: it wins ties, and stands in for a GPU that is absent.
std::vector<std::string> list_candidates(const CompileOptions& options) {
  std::vector<std::string> names;
  for (const std::string& name : std::span(options.backends).subspan(1)) {
    if (std::ranges::count(names, name) == 0) {
      names.emplace_back(find_backend(name).name());
    }
  }
  if (names.empty()) {
    for (const std::string_view name : backend_names()) {
      const Backend* backend = &find_backend(name);
      const bool is_elsewhere = backend == &device_backend() && !options.device_command.empty();
      if (is_elsewhere || (backend != &reference_backend() && !backend->is_remote())) {
        names.emplace_back(name);
      }
    }
  }
  std::ranges::stable_partition(
      names, [](const std::string& name) { return name == cpu_backend().name(); });
  return names;
}

class Placement {
 public:
  explicit Placement(const Blueprint& blueprint) : base_(blueprint) {
    base_.measurement = "under way";
    Blueprint first = base_;
    Weights weights(Weights::Source::transient);
    const Assembly assembly = assemble(first, weights);
    nodes_ = assembly.nodes;
    samples_.emplace(Program(assembly.data), base_.options.measuring.sample_inputs);
  }

  void place(Blueprint& blueprint) {
    for (const std::string& name : base_.options.backends) {
      report_progress();
      try_alone(find_backend(name));
    }
    if (!best_) {
      throw_failure();
    }
    report_progress();
    if (NodeRecords mixed = find_mixed(); count_lanes(mixed) > 1) {
      offer(kMix, std::move(mixed));
    }
    report_progress();
    blueprint.records = std::move(best_->records);
    blueprint.measurement = fmt::format("{}; chose {}", fmt::join(findings_, "; "), best_->name);
    explain(blueprint.records);
  }

 private:
  struct Choice {
    std::string name;
    NodeRecords records;
    Program program;
    double seconds;
    size_t finding;
  };

  void report_progress() {
    if (const auto& progress = base_.options.measuring.progress) {
      progress(steps_done_++, base_.options.backends.size() + 1);
    }
  }

  [[noreturn]] void throw_failure() const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    fail(ErrorCode::unsupported, "no backend can be measured: {}", fmt::join(findings_, "; "));
  }

  // What the backend declines goes to the first that takes it.
  Blueprint preferring(const Backend& backend) const {
    Blueprint trial = base_;
    for (const Node node : nodes_) {
      trial.records[&node.op()] = {.backend = backend.name()};
    }
    return trial;
  }

  // A backend that fails is left out, unless it is `cpu`, or all do.
  void try_alone(const Backend& backend) {
    const auto takes = [&](Node node) { return backend.decline(node).empty(); };
    if (&backend != &cpu_backend() && !nodes_.empty() && std::ranges::none_of(nodes_, takes)) {
      findings_.push_back(
          fmt::format("{} takes no node ({})", backend.name(), backend.decline(nodes_[0])));
      return;
    }
    backend.identify(
        {.name = base_.options.opencl_device});  // a wrong name is the caller's mistake
    try {
      Blueprint isolated = preferring(backend);
      isolated.isolates_nodes = true;
      for (auto& [op, record] : isolated.records) {
        record.seconds = 0;  // which keeps it from being sent home as an island
      }
      Timings timings = timings_;
      timings.measure(std::move(isolated), *samples_);
      offer(backend.name(), preferring(backend).records);
      timings_ = std::move(timings);
    } catch (const Error& error) {
      if (&backend == &cpu_backend()) {
        throw;
      }
      failure_ = failure_ ? failure_ : std::current_exception();
      findings_.push_back(fmt::format("{} failed ({})", backend.name(), error.what()));
    }
  }

  double time(const Program& program) const {
    return samples_->seconds(program, {.threads = base_.options.measuring.sample_threads});
  }

  // One that seems to win must do so again, in turns with the best so far.
  void offer(const std::string& name, NodeRecords records) {
    Blueprint trial = base_;
    trial.records = std::move(records);
    Weights weights(Weights::Source::transient);
    const Program program(assemble(trial, weights).data);
    std::vector<std::string> backends;
    backends.reserve(nodes_.size());
    for (const Node node : nodes_) {
      backends.push_back(trial.records.at(&node.op()).backend);
    }
    if (!tried_.insert(backends).second) {
      return;
    }
    const auto own = std::ranges::count(backends, name);
    const bool is_partial = name != kMix && own < std::ssize(backends);
    Choice choice{
        is_partial ? fmt::format("{} ({} of {} nodes)", name, own, backends.size()) : name,
        std::move(trial.records), program, time(program), findings_.size()};
    findings_.emplace_back();
    const auto wins = [&] { return !best_ || choice.seconds < (1 - kLeastGain) * best_->seconds; };
    for (int turn = 0; best_ && wins() && turn < kRematches; ++turn) {
      best_->seconds = std::min(best_->seconds, time(best_->program));
      choice.seconds = std::min(choice.seconds, time(program));
      write_down(*best_);
    }
    write_down(choice);
    if (wins()) {
      best_ = std::move(choice);
    }
  }

  void write_down(const Choice& choice) {
    findings_[choice.finding] = fmt::format("{} {}", choice.name, describe_seconds(choice.seconds));
  }

  static size_t count_lanes(const NodeRecords& records) {
    std::set<const Backend*> lanes;
    for (const auto& [op, record] : records) {
      lanes.insert(lane_of(&find_backend(record.backend)));
    }
    return lanes.size();
  }

  NodeRecords find_mixed() const {
    std::vector<const Backend*> lanes = {&cpu_backend()};
    std::set<const Graph*> graphs;
    for (const Node node : nodes_) {
      graphs.insert(&node.output().graph());
      for (const auto& [name, seconds] : timings_.find(node)->seconds) {
        if (const Backend* lane = lane_of(&find_backend(name));
            std::ranges::count(lanes, lane) == 0) {
          lanes.push_back(lane);
        }
      }
    }
    NodeRecords records;
    for (const Graph* graph : graphs) {
      const Assignment assignment = find_earliest_finish(workload_of(*graph, lanes));
      for (const Node node : graph->nodes()) {
        if (const NodeTiming* timing = timings_.find(node)) {
          const auto& [name, seconds] = *fastest_on(*timing, lanes[assignment[node.index()]]);
          records[&node.op()] = {.backend = name, .seconds = seconds};
        }
      }
    }
    return records;
  }

  // The backend of that lane, with its time. Null if none there takes the node.
  static const std::pair<const std::string, double>* fastest_on(const NodeTiming& timing,
                                                                const Backend* lane) {
    const std::pair<const std::string, double>* best = nullptr;
    for (const auto& entry : timing.seconds) {
      if (lane_of(&find_backend(entry.first)) == lane &&
          (best == nullptr || entry.second < best->second)) {
        best = &entry;
      }
    }
    return best;
  }

  // A task for each node, and a datum for each value. What the executor runs is the host's, and
  // free.
  Workload workload_of(const Graph& graph, std::span<const Backend* const> lanes) const {
    Workload workload{.data = std::vector<Workload::Datum>(graph.value_count())};
    double calls = 1;
    for (const Node node : graph.nodes()) {
      const NodeTiming* timing = timings_.find(node);
      const bool is_settled = timing == nullptr && !node.op().kind().traits.dynamic;
      Workload::Task& task = workload.tasks.emplace_back();
      for (const Backend* lane : lanes) {
        const auto* time = timing != nullptr ? fastest_on(*timing, lane) : nullptr;
        const bool is_free = timing == nullptr && lane == lanes.front();
        task.seconds.push_back(time != nullptr ? time->second : is_free ? 0 : Workload::kNever);
      }
      for (const Value value : node.inputs()) {
        const std::optional<Node> maker = value ? value.producer() : std::nullopt;
        const bool is_known = !value || value.constant() != nullptr ||
                              (maker && workload.data[value.index()].maker == Workload::kInput);
        if (!is_settled && !is_known) {
          task.operands.push_back(value.index());
          workload.data[value.index()].bytes = timings_.bytes_of(value);
        }
      }
      for (const Value value : is_settled ? Values() : node.outputs()) {
        workload.data[value.index()] = {node.index(), timings_.bytes_of(value),
                                        count_exits(graph, value) > 0};
      }
      calls = std::max(calls, timing != nullptr ? timing->calls : 1);
    }
    for (const Backend* lane : lanes) {
      const auto [round_trip, per_byte] = timings_.transfer_of(lane->name());
      workload.lanes.push_back({calls * round_trip, calls * per_byte});
    }
    return workload;
  }

  // A node that no candidate takes keeps the reasons for that, which placing it again gives.
  void explain(NodeRecords& records) const {
    for (const Node node : nodes_) {
      const std::map<std::string, double>& times = timings_.find(node)->seconds;
      NodeRecord& record = records[&node.op()];
      if (std::ranges::count(base_.options.backends, record.backend) == 0) {
        record = {};
        continue;
      }
      if (!timings_.has_run(node.output().graph())) {
        record.reason = "measured: it ran no command on the samples";
        record.seconds = likely_seconds(node);
        continue;
      }
      std::vector<std::string> parts;
      for (const std::string& name : base_.options.backends) {
        if (const auto found = times.find(name); found != times.end()) {
          parts.push_back(fmt::format("{} {}", name, describe_seconds(found->second)));
        }
      }
      record.reason = fmt::format("measured: {}", fmt::join(parts, ", "));
      record.seconds = times.contains(record.backend) ? times.at(record.backend) : 0;
    }
  }

  Blueprint base_;
  std::vector<Node> nodes_;  // that backends run
  std::optional<Samples> samples_;
  Timings timings_;
  std::optional<Choice> best_;
  std::vector<std::string> findings_;
  std::exception_ptr failure_;                // the first
  std::set<std::vector<std::string>> tried_;  // the backends of the nodes
  size_t steps_done_ = 0;
};

}  // namespace

bool wants_auto_placement(const CompileOptions& options) {
  const auto count = std::ranges::count(options.backends, kAutoPlacement);
  if (count > 1 || (count == 1 && options.backends.front() != kAutoPlacement)) {
    fail(ErrorCode::bad_argument,
         "'auto' must come first among the backends, before any candidates");
  }
  return count == 1;
}

void place_by_measurement(Blueprint& blueprint) {
  if (const std::string& target = blueprint.options.target;
      !target.empty() && !is_usable(parse_instruction_set(target, "the target"))) {
    fail(ErrorCode::bad_argument,
         "'auto' runs the model, and this machine cannot run the target {}; compile it on one that "
         "can",
         target);
  }
  blueprint.options.backends = list_candidates(blueprint.options);
  Placement(blueprint).place(blueprint);
}

}  // namespace trivet

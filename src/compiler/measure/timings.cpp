#include "compiler/measure/timings.h"

#include <algorithm>
#include <utility>

#include "backend/reporter.h"

namespace trivet {
namespace {

// Of one node.
struct Tally {
  double seconds = 0;
  double transfer_seconds = 0;
  double calls = 0;
};

// Keeps each node's least times over the rounds.
class Stopwatch final : public Observer {
 public:
  explicit Stopwatch(size_t count) : nodes_(count), round_(count) {}

  void on_command(const ObservedCommand& command) override {
    const std::optional<size_t> place = command.node->place;
    if (!place || command.tasks.empty()) {
      return;
    }
    Interval span = command.tasks.front().time;
    for (const ObservedTask& task : command.tasks) {
      span = {std::min(span.start, task.time.start), std::max(span.end, task.time.end)};
    }
    Tally& tally = round_[*place];
    const std::string_view kernel = command.kernel;
    (kernel == kTransferIn || kernel == kTransferOut ? tally.transfer_seconds : tally.seconds) +=
        span.seconds();
    tally.calls += kernel == kTransferIn ? 1 : 0;
    if (ObservedNode& node = nodes_[*place]; node.identity == nullptr) {
      node = *command.node;
    }
  }

  void time(const Samples::Round& round) {
    std::ranges::fill(round_, Tally{});
    round();
    least_ = least_.empty() ? round_ : least_;
    for (size_t i = 0; i < round_.size(); ++i) {
      least_[i].seconds = std::min(least_[i].seconds, round_[i].seconds);
      least_[i].transfer_seconds = std::min(least_[i].transfer_seconds, round_[i].transfer_seconds);
    }
  }

  const Tally& tally(size_t place) const { return least_[place]; }

  // Without an identity if it never ran, or needed no command.
  const ObservedNode& node(size_t place) const { return nodes_[place]; }

 private:
  std::vector<ObservedNode> nodes_;
  std::vector<Tally> round_;
  std::vector<Tally> least_;
};

}  // namespace

void Timings::measure(Blueprint blueprint, const Samples& samples) {
  Weights weights(Weights::Source::transient);
  const Assembly assembly = assemble(blueprint, weights);
  Stopwatch stopwatch(assembly.nodes.size());
  samples.run(Program(assembly.data),
              {.threads = blueprint.options.measuring.sample_threads, .observer = &stopwatch},
              [&](const Samples::Round& round) { stopwatch.time(round); });
  for (const Node node : assembly.nodes) {
    const NodeRecord& record = blueprint.records.at(&node.op());
    const Tally& tally = stopwatch.tally(*record.place);
    NodeTiming& timing = nodes_[&node.op()];
    double& seconds = timing.seconds.try_emplace(record.backend, tally.seconds).first->second;
    seconds = std::min(seconds, tally.seconds);
    timing.calls = std::max(timing.calls, tally.calls);
    const double bytes = note_bytes(node, stopwatch.node(*record.place));
    if (tally.calls > 0) {
      crossings_[record.backend].push_back({bytes, tally.transfer_seconds / tally.calls});
    }
  }
}

// Gives those that cross when it runs alone.
double Timings::note_bytes(Node node, const ObservedNode& observed) {
  double total = 0;
  const auto note = [&](const Values& values, const std::vector<ValueType>& types) {
    auto type = types.begin();
    for (const Value value : values) {
      if (value && type != types.end()) {
        const auto bytes =
            static_cast<double>(element_count(*to_shape(*type->shape)) * size_of(type->dtype));
        bytes_[{&value.graph(), value.index()}] = bytes;
        total += value.constant() == nullptr ? bytes : 0;
        ++type;
      }
    }
  };
  note(node.inputs(), observed.operands);
  note(node.outputs(), observed.results);
  return total;
}

const NodeTiming* Timings::find(Node node) const {
  const auto found = nodes_.find(&node.op());
  return found != nodes_.end() ? &found->second : nullptr;
}

bool Timings::has_run(const Graph& graph) const {
  const auto found = bytes_.lower_bound({&graph, 0});
  return found != bytes_.end() && found->first.first == &graph;
}

double Timings::bytes_of(Value value) const {
  const auto found = bytes_.find({&value.graph(), value.index()});
  return found != bytes_.end() ? found->second : 0;
}

Transfer Timings::transfer_of(const std::string& backend) const {
  const auto found = crossings_.find(backend);
  if (found == crossings_.end()) {
    return {};
  }
  Crossing mean{0, 0};
  for (const auto [bytes, seconds] : found->second) {
    mean.bytes += bytes / static_cast<double>(found->second.size());
    mean.seconds += seconds / static_cast<double>(found->second.size());
  }
  double spread = 0;
  double covariance = 0;
  for (const auto [bytes, seconds] : found->second) {
    spread += (bytes - mean.bytes) * (bytes - mean.bytes);
    covariance += (bytes - mean.bytes) * (seconds - mean.seconds);
  }
  const double slope =
      spread >= 1 ? std::clamp(covariance / spread, 0.0, mean.seconds / mean.bytes) : 0;
  return {.round_trip = mean.seconds - (slope * mean.bytes), .per_byte = slope};
}

}  // namespace trivet

#include "program/overlap.h"

#include <algorithm>
#include <unordered_map>

#include "program/offload_cost.h"

namespace trivet {
namespace {

// Nothing is known of an application's backend, which is presumably there for heavy work.
constexpr double kSecondsOfAForeignNode = 1e-3;

double seconds_of(const PlacedNode& placed, const NodeRecords& records) {
  if (placed.backend == nullptr) {
    return 0;
  }
  const bool is_known = placed.backend->has_device() || lane_of(placed.backend) == &cpu_backend();
  return records.at(&placed.node.op())
      .seconds.value_or(is_known ? likely_seconds(placed.node) : kSecondsOfAForeignNode);
}

// Nodes from `first` up to `last`, on one lane but for shape arithmetic.
struct Run {
  size_t first;
  size_t last;
};

Run run_from(std::span<const PlacedNode> nodes, size_t first) {
  const Backend* lane = nullptr;
  size_t last = first;
  for (; last < nodes.size(); ++last) {
    const Backend* own = lane_of(nodes[last].backend);
    if (own != nullptr && lane != nullptr && own != lane) {
      break;
    }
    lane = own != nullptr ? own : lane;
  }
  return {first, last};
}

void start_partition(std::span<PlacedNode> nodes) {
  const auto is_run = [](const PlacedNode& placed) { return placed.backend != nullptr; };
  if (const auto first = std::ranges::find_if(nodes, is_run); first != nodes.end()) {
    first->starts_partition = true;
  }
}

// Lets the start of `later` run beside whatever of `earlier` it does not need: the longer the
// start, the more it needs. Gives where the last partition of `later` then begins.
size_t cut_pair(std::vector<PlacedNode>& nodes, Run earlier, Run later,
                const NodeRecords& records) {
  constexpr size_t kNever = SIZE_MAX;
  std::unordered_map<uint32_t, size_t> places;
  std::vector<size_t> needed_by(earlier.last - earlier.first,
                                kNever);  // which node of `later` first
  double free_seconds = 0;
  for (size_t i = earlier.first; i < earlier.last; ++i) {
    places[nodes[i].node.index()] = i - earlier.first;
    free_seconds += seconds_of(nodes[i], records);
  }

  double start_seconds = 0;
  double best_gain = 0;
  size_t best_end = later.first;
  for (size_t i = later.first; i < later.last; ++i) {
    for (std::vector<Node> pending = {nodes[i].node}; !pending.empty();) {
      const Node node = pending.back();
      pending.pop_back();
      for (const Value input : node.inputs()) {
        const auto found =
            input && input.producer() ? places.find(input.producer()->index()) : places.end();
        if (found != places.end() && needed_by[found->second] == kNever) {
          needed_by[found->second] = i;
          free_seconds -= seconds_of(nodes[earlier.first + found->second], records);
          pending.push_back(*input.producer());
        }
      }
    }
    start_seconds += seconds_of(nodes[i], records);
    const int cuts = i + 1 < later.last ? 3 : 2;
    if (const double gain = std::min(free_seconds, start_seconds) - (cuts * kSecondsOfAHandOver);
        gain > 0 && gain >= best_gain) {
      best_gain = gain;
      best_end = i + 1;
    }
  }
  if (best_end == later.first) {
    return later.first;
  }

  const std::span whole = std::span(nodes).subspan(earlier.first, needed_by.size());
  const auto is_needed = [&](const PlacedNode& placed) {
    return needed_by[places[placed.node.index()]] < best_end;
  };
  const auto cut = std::ranges::find_if(whole, &PlacedNode::starts_partition);
  const bool was_cut = cut != whole.end() && std::exchange(cut->starts_partition, false);
  start_partition(std::span(std::ranges::stable_partition(whole, is_needed)));
  start_partition(was_cut ? whole : whole.first(0));
  start_partition(std::span(nodes).subspan(best_end, later.last - best_end));
  return best_end < later.last ? best_end : later.first;
}

// The parts in the order of the stage. For each, `latest` has, for each lane, how many parts there
// are up to the last one there that must end before it starts.
class Order {
 public:
  explicit Order(const Stage& stage) {
    std::vector<size_t> makers(stage.values.size(), SIZE_MAX);
    for (const Stage::Part& part : stage.parts) {
      const Backend* lane = lane_of(part.backend);
      const size_t number = std::ranges::find(backends_, lane) - backends_.begin();
      backends_.resize(std::max(backends_.size(), number + 1), lane);
      const auto previous = std::ranges::find(lanes_.rbegin(), lanes_.rend(), number);
      std::vector<size_t> waits = {static_cast<size_t>(lanes_.rend() - previous) - 1};
      for (const uint32_t step : part.steps) {
        for (const ValueId id : stage.instructions[step].inputs) {
          waits.push_back(id != kAbsentValue ? makers[id] : SIZE_MAX);
        }
        for (const ValueId id : stage.instructions[step].outputs) {
          makers[id] = lanes_.size();
        }
      }
      add(number, waits);
    }
  }

  size_t lane(size_t part) const { return lanes_[part]; }

  bool overlap(size_t earlier, size_t later) const {
    const std::vector<size_t>& latest = latest_[later];
    return lanes_[earlier] >= latest.size() || latest[lanes_[earlier]] <= earlier;
  }

  std::vector<size_t> waits(size_t part) const {
    std::vector<size_t> parts;
    for (const size_t count : latest_[part]) {
      if (count > 0) {
        parts.push_back(count - 1);
      }
    }
    return parts;
  }

 private:
  void add(size_t lane, const std::vector<size_t>& waits) {
    std::vector<size_t> latest(backends_.size());
    for (const size_t part : waits) {
      if (part < lanes_.size()) {
        for (size_t i = 0; i < latest_[part].size(); ++i) {
          latest[i] = std::max(latest[i], latest_[part][i]);
        }
        latest[lanes_[part]] = std::max(latest[lanes_[part]], part + 1);
      }
    }
    lanes_.push_back(lane);
    latest_.push_back(std::move(latest));
  }

  std::vector<const Backend*> backends_ = {&cpu_backend()};  // for each lane
  std::vector<size_t> lanes_;                                // for each part
  std::vector<std::vector<size_t>> latest_;
};

}  // namespace

const Backend* lane_of(const Backend* backend) {
  return backend == &reference_backend() ? &cpu_backend() : backend;
}

void cut_for_overlap(std::vector<PlacedNode>& nodes, const NodeRecords& records) {
  for (Run earlier = run_from(nodes, 0); earlier.last < nodes.size();) {
    const Run later = run_from(nodes, earlier.last);
    earlier = {cut_pair(nodes, earlier, later, records), later.last};
  }
}

void plan_overlap(Stage& stage, std::span<const PlacedNode> nodes, const NodeRecords& records) {
  const std::vector<Stage::Part>& parts = stage.parts;
  const auto is_on_host = [](const Stage::Part& part) {
    return lane_of(part.backend) == &cpu_backend();
  };
  if (std::ranges::all_of(parts, is_on_host)) {
    return;
  }
  std::vector<double> seconds(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    for (const uint32_t step : parts[i].steps) {
      seconds[i] += seconds_of(nodes[step], records);
    }
  }
  const Order order(stage);
  std::vector<Stage::Overlap> overlaps(parts.size());
  bool pays = false;
  for (size_t later = 0; later < parts.size(); ++later) {
    overlaps[later].waits = order.waits(later);
    for (size_t earlier = 0; earlier < later; ++earlier) {
      if (order.overlap(earlier, later)) {
        overlaps[earlier].until = parts[later].steps.back() + 1;
        overlaps[earlier].worker = order.lane(earlier);
        overlaps[later].worker = order.lane(later);
        pays = pays || std::min(seconds[earlier], seconds[later]) > kSecondsOfAHandOver;
      }
    }
  }
  if (pays) {
    stage.overlaps = std::move(overlaps);
  }
}

}  // namespace trivet

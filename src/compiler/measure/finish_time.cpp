#include "compiler/measure/finish_time.h"

#include <algorithm>
#include <cmath>

#include "program/overlap.h"

namespace trivet {
namespace {

// The search looks at about so many tasks in all, which takes a second or so.
constexpr double kMostSteps = 5e7;
constexpr double kMostStepsForAll = 2e6;

// Runs of up to this many tasks are tried at every length and place, and longer ones more sparsely.
constexpr size_t kShortRun = 8;

// A run so far.
class Simulation {
 public:
  explicit Simulation(const Workload& workload) : workload_(workload) {}

  // When the task would end on that lane, if it came next.
  double end_on(size_t task, size_t lane, const Assignment& assignment) const {
    const Transfer& transfer = workload_.lanes[lane];
    double start = free_[lane];
    double bytes = 0;
    bool crosses = false;
    for (const size_t operand : workload_.tasks[task].operands) {
      const Workload::Datum& datum = workload_.data[operand];
      const bool is_input = datum.maker == Workload::kInput;
      if (!arrived_[(operand * free_.size()) + lane] &&
          (is_input || assignment[datum.maker] != lane)) {
        start = std::max(start, is_input ? 0 : on_host(datum, assignment) + kSecondsOfAHandOver);
        bytes += datum.bytes;
        crosses = true;
      }
    }
    return start + (crosses ? (transfer.round_trip / 2) + (bytes * transfer.per_byte) : 0) +
           workload_.tasks[task].seconds[lane];
  }

  void add(size_t task, const Assignment& assignment) {
    const size_t lane = assignment[task];
    ends_[task] = free_[lane] = end_on(task, lane, assignment);
    for (const size_t operand : workload_.tasks[task].operands) {
      arrived_[(operand * free_.size()) + lane] = true;
    }
  }

  double finish(const Assignment& assignment) const {
    double end = std::ranges::max(free_);
    for (const Workload::Datum& datum : workload_.data) {
      if (datum.is_output && datum.maker != Workload::kInput) {
        end = std::max(end, on_host(datum, assignment));
      }
    }
    return end;
  }

 private:
  double on_host(const Workload::Datum& datum, const Assignment& assignment) const {
    const Transfer& transfer = workload_.lanes[assignment[datum.maker]];
    return ends_[datum.maker] + (transfer.round_trip / 2) + (datum.bytes * transfer.per_byte);
  }

  const Workload& workload_;
  std::vector<double> free_ = std::vector<double>(workload_.lanes.size());
  std::vector<double> ends_ = std::vector<double>(workload_.tasks.size());
  std::vector<bool> arrived_ = std::vector<bool>(workload_.data.size() * free_.size());
};

struct Best {
  const Workload& workload;
  Assignment assignment = {};
  double seconds = Workload::kNever;
  double steps = 0;

  bool offer(const Assignment& other) {
    steps += static_cast<double>(other.size());
    const double time = finish_time(workload, other);
    const bool is_better = time < seconds * (1 - 1e-9);
    if (is_better) {
      assignment = other;
      seconds = time;
    }
    return is_better;
  }
};

Assignment choose_greedily(const Workload& workload) {
  Simulation simulation(workload);
  Assignment assignment(workload.tasks.size());
  for (size_t task = 0; task < assignment.size(); ++task) {
    for (size_t lane = 1; lane < workload.lanes.size(); ++lane) {
      if (simulation.end_on(task, lane, assignment) <
          simulation.end_on(task, assignment[task], assignment)) {
        assignment[task] = lane;
      }
    }
    simulation.add(task, assignment);
  }
  return assignment;
}

// Those of the run that the lane takes.
Assignment moved(const Workload& workload, Assignment assignment, size_t first, size_t count,
                 size_t lane) {
  for (size_t task = first; task < std::min(first + count, assignment.size()); ++task) {
    assignment[task] = std::isfinite(workload.tasks[task].seconds[lane]) ? lane : assignment[task];
  }
  return assignment;
}

// A task that moves alone pays for two crossings, so whole runs are moved, the longest first.
bool improve(Best& best, double most_steps) {
  const size_t count = best.assignment.size();
  bool has_improved = false;
  for (size_t length = count; length > 0;
       length = length > kShortRun ? length * 3 / 4 : length - 1) {
    const size_t stride = std::max<size_t>(length / kShortRun, 1);
    for (size_t first = 0; first < count && best.steps < most_steps; first += stride) {
      for (size_t lane = 0; lane < best.workload.lanes.size(); ++lane) {
        const Assignment other = moved(best.workload, best.assignment, first, length, lane);
        has_improved = (other != best.assignment && best.offer(other)) || has_improved;
      }
    }
  }
  return has_improved;
}

// Counts in the base of the lanes. Gives false after the last.
bool advance(Assignment& assignment, size_t lanes) {
  return std::ranges::any_of(assignment,
                             [&](size_t& lane) { return (lane = (lane + 1) % lanes) > 0; });
}

}  // namespace

double finish_time(const Workload& workload, const Assignment& assignment) {
  Simulation simulation(workload);
  for (size_t task = 0; task < assignment.size(); ++task) {
    simulation.add(task, assignment);
  }
  return simulation.finish(assignment);
}

Assignment find_earliest_finish(const Workload& workload) {
  const size_t count = workload.tasks.size();
  const size_t lanes = workload.lanes.size();
  Best best{workload};
  if (std::pow(lanes, count) * static_cast<double>(count) <= kMostStepsForAll) {
    Assignment each(count);
    do {
      best.offer(each);
    } while (advance(each, lanes));
    return best.assignment;
  }
  const Assignment greedy = choose_greedily(workload);
  for (size_t start = 0; start <= lanes; ++start) {
    Best local{workload};
    local.offer(start < lanes ? moved(workload, greedy, 0, count, start) : greedy);
    while (improve(local, kMostSteps / static_cast<double>(lanes + 1))) {
    }
    best.offer(local.assignment);
  }
  return best.assignment;
}

}  // namespace trivet

// A model of a graph's run over several backends, and the search for the placement in which it ends
// soonest.
#pragma once

#include <cstddef>
#include <limits>
#include <vector>

namespace trivet {

// What it takes to get tensors to a backend and back. Both are 0 for one that uses the host's
// memory.
struct Transfer {
  double round_trip = 0;  // in seconds
  double per_byte = 0;
};

// Each lane runs its tasks in their order, and beside the other lanes. The first is the host.
struct Workload {
  static constexpr size_t kInput = std::numeric_limits<size_t>::max();
  static constexpr double kNever = std::numeric_limits<double>::infinity();

  struct Datum {
    size_t maker = kInput;  // a task
    double bytes = 0;
    bool is_output = false;
  };

  struct Task {
    std::vector<double> seconds;   // on each lane, of which one at least takes it
    std::vector<size_t> operands;  // among the data, made by earlier tasks
  };

  std::vector<Transfer> lanes;
  std::vector<Datum> data;
  std::vector<Task> tasks;
};

// A lane for each task.
using Assignment = std::vector<size_t>;

double finish_time(const Workload& workload, const Assignment& assignment);

// The best of all where they are few. Otherwise the best that it reaches, from each lane alone and
// from a greedy choice, by moving runs of tasks.
Assignment find_earliest_finish(const Workload& workload);

}  // namespace trivet

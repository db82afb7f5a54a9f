// The threads that share a list of jobs.
#pragma once

#include <span>

#include "kernels/job.h"

namespace trivet::device::hexagon {

// Lets threads sleep until something that another changes atomically has come true.
class Signal {
 public:
  template <class Condition>
  void wait_until(const Condition& condition);

  // To be called after each change.
  void notify();

 private:
  uint32_t changes_ = 0;
  uint32_t sleepers_ = 0;
};

// Once started, it must last as long as the program.
class Workers {
 public:
  // Called at most once. The count includes the caller.
  bool start(int threads);

  // Returns when every task has run. The caller is thread 0, and takes part.
  void run(std::span<const Job> jobs, Work& work);

 private:
  [[noreturn]] void serve();
  void take_part(int thread);

  uint32_t workers_ = 0;
  uint32_t numbered_ = 0;

  std::span<const Job> jobs_;
  Work* work_ = nullptr;
  uint32_t runs_ = 0;
  Signal begun_;

  // These two count the tasks of all the jobs, one job's after another's.
  uint64_t claimed_ = 0;
  uint64_t finished_ = 0;
  uint32_t busy_workers_ = 0;
  Signal progress_;
};

}  // namespace trivet::device::hexagon

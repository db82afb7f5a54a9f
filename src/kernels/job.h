// How commands are handed to threads, which belong to whoever runs the kernels.
#pragma once

#include <cstddef>
#include <cstdint>

namespace trivet {

struct Job {
  uint32_t tasks = 0;
  bool barrier = false;  // whether every earlier job must have finished before it starts
};

class Work {
 public:
  // `thread` is 0 for the caller, and below the number of threads.
  virtual void run_task(size_t job, uint32_t task, int thread) noexcept = 0;

 protected:
  ~Work() = default;
};

}  // namespace trivet

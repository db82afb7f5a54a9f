// Runs a list of jobs, each made of independent tasks, on the caller and some workers.
//
// Every thread starts on its own share of a job, so that it meets the same data from one job to the
// next, and then takes what the others have not reached. A barrier waits for tasks, not for
// threads: a worker that is slow or asleep delays nobody unless it is inside a task.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <thread>
#include <vector>

#include "base/fork_safe_mutex.h"
#include "base/interruption.h"
#include "kernels/job.h"

namespace trivet {

class ThreadPool {
 public:
  // The workers start with the first list that has use for them.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int size() const { return static_cast<int>(lanes_.size()); }

  // Returns when every task has run, in KernelFloatMode. Callers that need the workers take
  // turns. Once the interruption is due, no more tasks start, and it is thrown.
  void run(std::span<const Job> jobs, Work& work, const Interruption& interruption = {});

 private:
  static constexpr size_t kLine = 128;  // neighbouring cache lines are fetched in pairs

  // A thread's share of the tasks: the job that it has got to, and how many of those are taken.
  struct alignas(kLine) Lane {
    std::atomic<uint64_t> progress;
  };

  void forget_inherited_workers();
  void start_workers();
  void serve(int thread);
  void run_task(size_t job, uint32_t task, int thread);
  void take_part(int thread);
  uint32_t drain(size_t lane, size_t job, int thread);

  ForkSafeMutex turn_;
  std::vector<Lane> lanes_;
  std::vector<std::thread> workers_;
  int process_ = 0;  // the one that started them
  std::span<const Job> jobs_;
  Work* work_ = nullptr;
  const Interruption* interruption_ = nullptr;
  alignas(kLine) std::atomic<uint64_t> finished_ = 0;    // tasks
  alignas(kLine) std::atomic<uint32_t> generation_ = 0;  // counts the lists
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> open_ = false;  // whether workers may still join the list
  std::atomic<int> joined_ = 0;
};

}  // namespace trivet

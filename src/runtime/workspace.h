// What all of one executor's plans share, since they run one at a time: threads, memory and
// devices.
#pragma once

#include <memory>

#include "backend/device.h"
#include "base/fork_safe_mutex.h"
#include "base/interruption.h"
#include "runtime/tensor_pool.h"
#include "threads/thread_pool.h"
#include "threads/work_queue.h"
#include "trivet/executor.h"

namespace trivet {

// Whoever holds the mutex may use the memory.
struct ArenaData {
  ForkSafeMutex mutex;

  size_t capacity() const { return capacity_; }

  // It keeps nothing when it grows.
  std::byte* reserve(size_t bytes);
  void release();

 private:
  std::shared_ptr<std::byte> memory_;
  size_t capacity_ = 0;
};

struct Workspace {
  Workspace(const ExecutorOptions& options, std::span<const DeviceChoice> choices);

  // Throws, stating the need, if these and the states are more than the budget.
  void expect_within_budget(size_t arena_bytes, size_t tensor_bytes) const;

  // The arena's memory, for a need that is within it. The caller holds its mutex.
  std::byte* reserve(size_t arena_bytes, size_t tensor_bytes) const;

  // Null if the backend has none open.
  Device* device_of(const Backend* backend) const;
  DeviceStatistics device_statistics() const;

  // A thread for parts that run beside the caller's.
  WorkQueue& helper(size_t number);

  Threads threads;
  Arena arena;
  bool shares_arena;
  size_t plans_per_stage;
  size_t memory_budget;    // 0 if there is none
  size_t state_bytes = 0;  // which count against it
  Observer* observer;      // may be null
  TensorPool tensors;
  ExecutorStatistics statistics;
  std::vector<OpenDevice> devices;
  std::vector<std::unique_ptr<WorkQueue>> helpers;
  // Of the run in hand.
  Interruption interruption;
  Whereabouts whereabouts;
};

}  // namespace trivet

// What all of one executor's plans share, since they run one at a time: threads and memory.
#pragma once

#include <memory>
#include <mutex>

#include "base/interruption.h"
#include "runtime/tensor_pool.h"
#include "threads/thread_pool.h"
#include "trivet/executor.h"

namespace trivet {

// Whoever holds the mutex may use the memory.
struct ArenaData {
  std::timed_mutex mutex;

  size_t capacity() const { return capacity_; }

  // It keeps nothing when it grows.
  std::byte* reserve(size_t bytes);
  void release();

 private:
  std::shared_ptr<std::byte> memory_;
  size_t capacity_ = 0;
};

struct Workspace {
  explicit Workspace(const ExecutorOptions& options);

  // Throws, stating the need, if these and the states are more than the budget.
  void expect_within_budget(size_t arena_bytes, size_t tensor_bytes) const;

  // The same, and then the arena's memory. The caller holds its mutex.
  std::byte* reserve(size_t arena_bytes, size_t tensor_bytes) const;

  Threads threads;
  Arena arena;
  bool shares_arena;
  size_t plans_per_stage;
  size_t memory_budget;    // 0 if there is none
  size_t state_bytes = 0;  // which count against it
  Observer* observer;      // may be null
  TensorPool tensors;
  ExecutorStatistics statistics;
  Interruption interruption;  // of the run in hand
};

}  // namespace trivet

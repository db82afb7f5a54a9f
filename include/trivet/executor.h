// One caller's state over a Program: threads, memory, cached plans and state tensors.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "trivet/program.h"
#include "trivet/tensor.h"

#pragma GCC visibility push(default)
namespace trivet {

inline constexpr int kMaxThreads = 1024;

class Observer;

struct ExecutorOptions {
  // 0 means the physical cores within the affinity mask and the cgroup's quota.
  int threads = 0;
  // How many sets of input shapes keep their plans. The one unused for longest goes first.
  size_t cached_plans = 16;
  // Told of every command that runs: see trivet/observer.h. It must outlive the runs.
  Observer* observer = nullptr;
};

struct ExecutorStatistics {
  size_t arena_bytes = 0;      // the memory for intermediate tensors
  size_t peak_live_bytes = 0;  // the largest set of them alive at once: no arena can be smaller
  size_t binds = 0;            // plans made so far
  double bind_seconds = 0;     // and the time that took
  size_t cached_plans = 0;
};

// Calls from several threads are served one at a time. A failed run leaves the executor usable,
// and its state as it was.
class Executor {
 public:
  explicit Executor(Program program, const ExecutorOptions& options = {});
  Executor(Executor&& other) noexcept;
  Executor& operator=(Executor&& other) noexcept;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  // Runs the default entry point. Inputs come in any order, and are never written. The outputs are
  // in the model's order, and belong to the caller.
  NamedTensors run(const NamedTensors& inputs);

  // The same, but reusing the memory of whatever `outputs` holds from an earlier run, unless
  // another handle shares it. On shapes seen before, this allocates nothing.
  void run(const NamedTensors& inputs, NamedTensors& outputs);

  // Both, for the entry point of that name.
  NamedTensors run(std::string_view entry_point, const NamedTensors& inputs);
  void run(std::string_view entry_point, const NamedTensors& inputs, NamedTensors& outputs);

  // A copy of a state tensor.
  Tensor state(std::string_view name) const;

  // Returns every state tensor to its initial value.
  void reset();

  const Program& program() const;
  int threads() const;
  ExecutorStatistics statistics() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace trivet
#pragma GCC visibility pop

// One caller's state over a Program: threads, memory, cached plans and state tensors.
#pragma once

#include <chrono>
#include <cstddef>
#include <future>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "trivet/devices.h"
#include "trivet/program.h"
#include "trivet/resources.h"
#include "trivet/tensor.h"

#pragma GCC visibility push(default)
namespace trivet {

class Bindings;
class Observer;

// What the next run does, once one has failed because a device was lost.
enum class OnDeviceLoss : uint8_t {
  restart,  // starts it again, and sends it the weights and the commands
  cpu,      // moves the work of every device to `cpu`, for good
};

struct ExecutorOptions {
  // 0 means the physical cores within the affinity mask and the cgroup's quota. Each device gets as
  // many threads of its own.
  int threads = 0;
  // How many sets of input shapes keep their plans. The one unused for longest goes first.
  // 0 means 16.
  size_t cached_plans = 0;
  // Told of every command that runs: see trivet/observer.h. It must outlive the runs.
  Observer* observer = nullptr;
  // The most bytes for the arena, the states and the tensors that a run makes, or 0 for no limit. A
  // run that needs more fails with `limit`, stating its need, before it allocates them.
  size_t memory_budget = 0;
  // In place of its own.
  std::optional<Threads> shared_threads = {};
  std::optional<Arena> shared_arena = {};
  OnDeviceLoss on_device_loss = OnDeviceLoss::restart;
};

struct RunOptions {
  // By default the first.
  std::string entry_point = {};
  // Those that are wanted, by default all. What only the others need is not computed.
  std::vector<std::string> outputs = {};
  // These two end a run, or its wait for its turn, with `cancelled` or `timeout`. They are looked
  // at between pieces of work.
  std::stop_token stop = {};
  std::optional<std::chrono::steady_clock::time_point> deadline = {};
};

// So many seconds from now: for RunOptions. Throws unless that is a number of 0 or more.
std::chrono::steady_clock::time_point deadline_after(double seconds);

struct ExecutorStatistics {
  size_t arena_bytes = 0;      // the memory for intermediate tensors
  size_t peak_live_bytes = 0;  // the largest set of them alive at once: no arena can be smaller
  size_t binds = 0;            // plans made so far
  double bind_seconds = 0;     // and the time that took
  size_t cached_plans = 0;
  DeviceStatistics devices;
  bool moved_to_cpu = false;  // after a loss, as OnDeviceLoss::cpu asks
};

// Calls from several threads are served one at a time. A failed run leaves the executor usable,
// and its state as it was, unless that was lost with a device: it must then be reset, or set. In
// a cache, the positions that the run was to write may have changed.
class Executor {
 public:
  // Starts the program's devices, and throws if one cannot start.
  explicit Executor(Program program, const ExecutorOptions& options = {});
  Executor(Executor&& other) noexcept;
  Executor& operator=(Executor&& other) noexcept;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  // Inputs come in any order, and are never written. The outputs are in the model's order, and
  // belong to the caller.
  NamedTensors run(const NamedTensors& inputs, const RunOptions& options = {});

  // The same, but reusing the memory of whatever `outputs` holds from an earlier run, unless
  // another handle shares it. On shapes seen before, this allocates nothing.
  void run(const NamedTensors& inputs, NamedTensors& outputs, const RunOptions& options = {});

  // Both, for the entry point of that name.
  NamedTensors run(std::string_view entry_point, const NamedTensors& inputs);
  void run(std::string_view entry_point, const NamedTensors& inputs, NamedTensors& outputs);

  // On the caller's memory: see trivet/bindings.h.
  void run(Bindings& bindings, const RunOptions& options = {});

  // These return at once. The runs take place on a thread of the executor's, in the order of the
  // calls, and its destructor waits for them. Until then, leave their memory and bindings alone.
  std::future<NamedTensors> run_async(NamedTensors inputs, RunOptions options = {});
  std::future<void> run_async(Bindings& bindings, RunOptions options = {});

  // These two copy a state tensor, out and in.
  Tensor state(std::string_view name) const;
  void set_state(std::string_view name, const Tensor& value);

  // Makes one zeros, of a shape that its free sizes allow. They take no memory until written.
  void resize_state(std::string_view name, const Shape& shape);

  // Returns every state tensor, or one, to its initial value.
  void reset();
  void reset(std::string_view name);

  // For an executor that will be idle: gives back its arena and its intermediate tensors. It keeps
  // its plans and its state.
  void release_memory();

  const Arena& arena() const;
  const Program& program() const;
  int threads() const;
  ExecutorStatistics statistics() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace trivet
#pragma GCC visibility pop

#include "trivet/executor.h"

#include <algorithm>
#include <mutex>

#include "base/ctrl_c.h"
#include "base/error.h"
#include "base/fork_safe_mutex.h"
#include "program/find_name.h"
#include "program/reassemble.h"
#include "runtime/bindings_data.h"
#include "runtime/entry_runner.h"
#include "threads/work_queue.h"

namespace trivet {
namespace {

// An earlier run's results must not pass for those of one that failed.
template <class Work>
void clearing_on_failure(NamedTensors* outputs, const Work& work) {
  try {
    with_memory_limit(work);
  } catch (...) {
    if (outputs != nullptr) {
      outputs->clear();
    }
    throw;
  }
}

}  // namespace

std::chrono::steady_clock::time_point deadline_after(double seconds) {
  constexpr double kForever = 1e9;  // which the clock can still count
  if (!(seconds >= 0)) {
    fail(ErrorCode::bad_argument, "a timeout cannot be {} seconds", seconds);
  }
  const std::chrono::duration<double> wait(std::min(seconds, kForever));
  return std::chrono::steady_clock::now() + duration_cast<std::chrono::nanoseconds>(wait);
}

struct Executor::Impl {
  Impl(Program source, const ExecutorOptions& options)
      : program(std::move(source)),
        data(program.data()),
        workspace(options, data.devices),
        on_device_loss(options.on_device_loss),
        earlier_losses(workspace.device_statistics().losses) {
    for (size_t i = 0; i < data.states.size(); ++i) {
      states.emplace_back(data.states[i], workspace.device_of(data.state_homes[i]),
                          data.states_in_place[i]);
      workspace.state_bytes += states[i].bytes_for(data.initial_states[i]->byte_size());
    }
    workspace.expect_within_budget(0, 0);
    for (size_t i = 0; i < states.size(); ++i) {
      states[i].set(*data.initial_states[i]);
    }
    runners = make_runners(data);
  }

  std::timed_mutex& turn() {
    if (mutex.was_held_at_fork()) {
      fail(ErrorCode::bad_argument,
           "the executor was in use when this process was forked; make another from its program");
    }
    return mutex.get();
  }

  std::vector<EntryRunner> make_runners(const ProgramData& running) {
    std::vector<EntryRunner> made;
    made.reserve(running.entries.size());
    for (size_t i = 0; i < running.entries.size(); ++i) {
      made.emplace_back(running, i, states);
    }
    return made;
  }

  // `change` gives the state those bytes, if the budget has room for them.
  template <class Change>
  void change_state(size_t index, size_t bytes, const Change& change) {
    State& state = states[index];
    const size_t before = workspace.state_bytes;
    workspace.state_bytes += state.bytes_for(bytes) - state.bytes_for(state.current().byte_size());
    try {
      workspace.expect_within_budget(0, 0);
      change(state);
    } catch (...) {
      workspace.state_bytes = before;
      throw;
    }
  }

  void set(size_t index, const Tensor& value) {
    change_state(index, value.byte_size(), [&](State& state) { state.set(value); });
  }

  void reset(size_t index) { set(index, *data.initial_states[index]); }

  void move_to_cpu() {
    stand_in = without_devices(program);
    runners = make_runners(stand_in->data());
    std::ranges::for_each(states, &State::leave_device);
    ExecutorStatistics& statistics = workspace.statistics;
    statistics.devices = workspace.device_statistics();
    statistics.cached_plans = 0;
    statistics.moved_to_cpu = true;
    workspace.devices.clear();
  }

  void run(const EntryPoint& entry_point, const EntryRunner::Request& request,
           const RunOptions& options, const BindingsData* bindings = nullptr) {
    const Interruption interruption{
        options.stop.stop_possible() ? options.stop : CtrlC::token_of_this_thread(),
        options.deadline};
    const std::unique_lock lock = interruption.lock(turn());
    if (on_device_loss == OnDeviceLoss::cpu &&
        workspace.device_statistics().losses > earlier_losses) {
      move_to_cpu();
    }
    workspace.interruption = interruption;
    workspace.whereabouts.buffers.clear();
    if (bindings != nullptr && !workspace.devices.empty()) {
      bindings->list_mappable(workspace.whereabouts.buffers);
    }
    runners[&entry_point - data.entry_points.data()].run(request, workspace);
  }

  void run(std::string_view entry_point, const NamedTensors& inputs, NamedTensors& outputs,
           const RunOptions& options) {
    clearing_on_failure(&outputs != &inputs ? &outputs : nullptr, [&] {
      run(program.entry_point(entry_point), {inputs, outputs, options.outputs}, options);
    });
  }

  void run(BindingsData& bindings, const RunOptions& options) {
    clearing_on_failure(&bindings.outputs, [&] {
      const BindingsData::Use use(bindings);
      if (&bindings.program.data() != &data) {
        fail(ErrorCode::bad_argument, "the bindings are for another program");
      }
      const std::string& name = bindings.entry_point.name;
      if (!options.entry_point.empty() && options.entry_point != name) {
        fail(ErrorCode::bad_argument, "the bindings are for the entry point '{}', not for '{}'",
             name, options.entry_point);
      }
      run(bindings.entry_point,
          {bindings.inputs, bindings.outputs, options.outputs, bindings.output_bindings,
           bindings.states},
          options, &bindings);
      bindings.note_success();
    });
  }

  template <class Work>
  auto post(Work work) {
    const auto task = std::make_shared<std::packaged_task<decltype(work())()>>(std::move(work));
    auto future = task->get_future();
    queue.post([task] { (*task)(); });
    return future;
  }

  Program program;
  const ProgramData& data;
  std::optional<Program> stand_in;  // what runs, once it has moved to the CPU
  ForkSafeMutex mutex;
  Workspace workspace;
  OnDeviceLoss on_device_loss;
  size_t earlier_losses;  // of the devices that it shares
  std::vector<State> states;
  std::vector<EntryRunner> runners;
  WorkQueue queue;  // last, so that its runs end before anything that they use
};

Executor::Executor(Program program, const ExecutorOptions& options)
    : impl_(std::make_unique<Impl>(std::move(program), options)) {}

Executor::Executor(Executor&& other) noexcept = default;
Executor& Executor::operator=(Executor&& other) noexcept = default;
Executor::~Executor() = default;

NamedTensors Executor::run(const NamedTensors& inputs, const RunOptions& options) {
  NamedTensors outputs;
  run(inputs, outputs, options);
  return outputs;
}

void Executor::run(const NamedTensors& inputs, NamedTensors& outputs, const RunOptions& options) {
  impl_->run(options.entry_point, inputs, outputs, options);
}

NamedTensors Executor::run(std::string_view entry_point, const NamedTensors& inputs) {
  NamedTensors outputs;
  run(entry_point, inputs, outputs);
  return outputs;
}

void Executor::run(std::string_view entry_point, const NamedTensors& inputs,
                   NamedTensors& outputs) {
  impl_->run(entry_point, inputs, outputs, {});
}

void Executor::run(Bindings& bindings, const RunOptions& options) {
  impl_->run(bindings.data(), options);
}

std::future<NamedTensors> Executor::run_async(NamedTensors inputs, RunOptions options) {
  return impl_->post(
      [impl = impl_.get(), inputs = std::move(inputs), options = std::move(options)] {
        NamedTensors outputs;
        impl->run(options.entry_point, inputs, outputs, options);
        return outputs;
      });
}

std::future<void> Executor::run_async(Bindings& bindings, RunOptions options) {
  return impl_->post([impl = impl_.get(), data = &bindings.data(), options = std::move(options)] {
    impl->run(*data, options);
  });
}

Tensor Executor::state(std::string_view name) const {
  const std::scoped_lock lock(impl_->turn());
  return impl_->states[find_name(impl_->data.states, name, "state")].get();
}

void Executor::set_state(std::string_view name, const Tensor& value) {
  const std::scoped_lock lock(impl_->turn());
  const size_t index = find_name(impl_->data.states, name, "state");
  const TensorInfo& info = impl_->data.states[index];
  expect_fit(value, info.dtype, info.shape, name, "state");
  impl_->set(index, value);
}

void Executor::resize_state(std::string_view name, const Shape& shape) {
  const std::scoped_lock lock(impl_->turn());
  const size_t index = find_name(impl_->data.states, name, "state");
  const TensorInfo& info = impl_->data.states[index];
  const Tensor outline = Tensor::borrow(info.dtype, shape, this);  // nothing reads its elements
  expect_fit(outline, info.dtype, info.shape, name, "state");
  impl_->change_state(index, outline.byte_size(), [&](State& state) { state.set_zeros(shape); });
}

void Executor::reset() {
  const std::scoped_lock lock(impl_->turn());
  for (size_t i = 0; i < impl_->states.size(); ++i) {
    impl_->reset(i);
  }
}

void Executor::reset(std::string_view name) {
  const std::scoped_lock lock(impl_->turn());
  impl_->reset(find_name(impl_->data.states, name, "state"));
}

void Executor::release_memory() {
  const std::scoped_lock lock(impl_->turn());
  impl_->workspace.arena.release();
  impl_->workspace.tensors = {};
  for (const OpenDevice& open : impl_->workspace.devices) {
    open.device->release_memory();
  }
}

const Arena& Executor::arena() const {
  return impl_->workspace.arena;
}

const Program& Executor::program() const {
  return impl_->program;
}

int Executor::threads() const {
  return impl_->workspace.threads.count();
}

ExecutorStatistics Executor::statistics() const {
  const std::scoped_lock lock(impl_->turn());
  ExecutorStatistics statistics = impl_->workspace.statistics;
  statistics.arena_bytes += impl_->workspace.tensors.bytes();
  if (!statistics.moved_to_cpu) {
    statistics.devices = impl_->workspace.device_statistics();
  }
  return statistics;
}

}  // namespace trivet

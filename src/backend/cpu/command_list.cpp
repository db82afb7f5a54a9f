#include "backend/cpu/command_list.h"

#include <algorithm>
#include <mutex>
#include <optional>

#include "base/checked.h"
#include "kernels/barriers.h"

namespace trivet::cpu {
namespace {

class Execution final : public Work, public kernels::Watch {
 public:
  struct Failure {
    std::pair<size_t, uint32_t> place;  // the command and its task
    kernels::Fault fault;
  };

  Execution(std::span<const kernels::Command> commands, const kernels::MicroKernels& micro,
            const RunContext& context)
      : commands_(commands), micro_(micro), context_(context) {}

  // Kernels stay in bounds whatever they read, so the list runs on after a fault. Keeping the
  // earliest makes the error the same on any number of threads.
  void run_task(size_t job, uint32_t task, int thread) noexcept override {
    std::byte* scratch = context_.scratch + (thread * context_.scratch_stride);
    const kernels::Fault fault = kernels::run_task(
        commands_[job], task, {context_.buffers, reinterpret_cast<float*>(scratch), &micro_, this});
    if (fault.happened) {
      const std::scoped_lock lock(mutex_);
      if (!failure_ || std::pair(job, task) < failure_->place) {
        failure_ = {{job, task}, fault};
      }
    }
  }

  bool should_stop() noexcept override { return context_.interruption->is_due(); }

  const std::optional<Failure>& failure() const { return failure_; }

 private:
  std::span<const kernels::Command> commands_;
  const kernels::MicroKernels& micro_;
  const RunContext& context_;
  std::mutex mutex_;
  std::optional<Failure> failure_;
};

// Notes when and where each task of other work runs.
class TimedWork final : public Work {
 public:
  TimedWork(Work& work, std::span<const Job> jobs) : work_(work), firsts_(jobs.size() + 1) {
    for (size_t job = 0; job < jobs.size(); ++job) {
      firsts_[job + 1] = firsts_[job] + jobs[job].tasks;
    }
    tasks_.resize(firsts_.back());
  }

  void run_task(size_t job, uint32_t task, int thread) noexcept override {
    tasks_[firsts_[job] + task] = {thread, timed([&] { work_.run_task(job, task, thread); })};
  }

  std::span<const ObservedTask> tasks() const { return tasks_; }

 private:
  Work& work_;
  std::vector<size_t> firsts_;  // where each job's tasks start, and the last one's end
  std::vector<ObservedTask> tasks_;
};

}  // namespace

CommandList::CommandList(const kernels::MicroKernels& micro, Commands commands)
    : micro_(micro), commands_(std::move(commands)), jobs_(commands_.list().size()) {
  for (const kernels::Command& command : commands_.list()) {
    const int64_t floats = kernels::footprint(command).scratch_floats;
    scratch_bytes_ = std::max(scratch_bytes_, checked_multiply(floats, sizeof(float)));
  }
}

void CommandList::place(const MemoryMap& memory) {
  commands_.resolve(memory);
  kernels::place_barriers(commands_.list(), jobs_);
}

Fence CommandList::submit(const RunContext& context) {
  Execution execution(commands_.list(), micro_, context);
  if (context.reporter != nullptr) {
    TimedWork timed_work(execution, jobs_);
    context.pool->run(jobs_, timed_work, *context.interruption);
    commands_.report(*context.reporter, {.backend = "cpu"}, timed_work.tasks());
  } else {
    context.pool->run(jobs_, execution, *context.interruption);
  }
  if (!execution.failure()) {
    return {};
  }
  const auto& [place, fault] = *execution.failure();
  return Fence(std::make_exception_ptr(commands_.error_for(place.first, fault)));
}

}  // namespace trivet::cpu

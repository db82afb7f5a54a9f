#include "backend/cpu/command_list.h"

#include <algorithm>
#include <mutex>
#include <optional>

#include "base/checked.h"
#include "kernels/barriers.h"

namespace trivet::cpu {
namespace {

class Execution final : public Work {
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
        commands_[job], task, {context_.buffers, reinterpret_cast<float*>(scratch), &micro_});
    if (fault.happened) {
      const std::scoped_lock lock(mutex_);
      if (!failure_ || std::pair(job, task) < failure_->place) {
        failure_ = {{job, task}, fault};
      }
    }
  }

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

  std::span<const ObservedTask> tasks_of(size_t job) const {
    return std::span(tasks_).subspan(firsts_[job], firsts_[job + 1] - firsts_[job]);
  }

 private:
  Work& work_;
  std::vector<size_t> firsts_;  // where each job's tasks start, and the last one's end
  std::vector<ObservedTask> tasks_;
};

Cost cost_of(const kernels::Command& command) {
  const kernels::Footprint footprint = kernels::footprint(command);
  Cost cost{footprint.multiply_adds, footprint.arithmetic, footprint.touched_bytes};
  for (size_t i = 0; footprint.touched_bytes == 0 && i < kernels::kMaxOperands; ++i) {
    cost.bytes +=
        command.operands[i].present() ? static_cast<double>(footprint.operands[i].bytes) : 0;
  }
  return cost;
}

}  // namespace

void CommandList::add(const kernels::Command& command, CommandSource source) {
  commands_.push_back(command);
  sources_.push_back(std::move(source));
  const int64_t floats = kernels::footprint(command).scratch_floats;
  scratch_bytes_ = std::max(scratch_bytes_, checked_multiply(floats, sizeof(float)));
}

void CommandList::place(const MemoryMap& memory) {
  for (kernels::Command& command : commands_) {
    for (Location& operand : command.operands) {
      operand = memory.resolve(operand);
    }
  }
  jobs_.resize(commands_.size());
  kernels::place_barriers(commands_, jobs_);
}

void CommandList::run_and_report(Work& work, const RunContext& context) const {
  TimedWork timed_work(work, jobs_);
  context.pool->run(jobs_, timed_work, *context.interruption);
  uint32_t index = 0;
  for (size_t i = 0; i < commands_.size(); ++i) {
    index = i > 0 && sources_[i].instruction == sources_[i - 1].instruction ? index + 1 : 0;
    context.reporter->report(sources_[i], {.index = index,
                                           .backend = "cpu",
                                           .kernel = kernels::kernel_name(commands_[i]),
                                           .cost = cost_of(commands_[i]),
                                           .tasks = timed_work.tasks_of(i)});
  }
}

Fence CommandList::submit(const RunContext& context) {
  Execution execution(commands_, micro_, context);
  if (context.reporter != nullptr) {
    run_and_report(execution, context);
  } else {
    context.pool->run(jobs_, execution, *context.interruption);
  }
  if (!execution.failure()) {
    return {};
  }
  const auto& [place, fault] = *execution.failure();
  const Instruction& source = *sources_[place.first].instruction;
  const std::string message =
      fmt::format("{}: {}: the index {} is out of range: it must be from {} to {}",
                  source.describe(), source.op.name(), fault.found, fault.low, fault.high);
  return Fence(std::make_exception_ptr(Error(ErrorCode::bad_argument, printable(message))));
}

}  // namespace trivet::cpu

#include "device/execution.h"

namespace trivet::device {
namespace {

class Execution final : public Work {
 public:
  Execution(const CommandList& list, TaskTime* times, const Processor& processor,
            Platform& platform, Link& link)
      : list_(list),
        times_(times),
        processor_(processor),
        platform_(platform),
        link_(link),
        start_(platform.nanoseconds()) {}

  void run_task(size_t job, uint32_t task, int thread) noexcept override {
    const int64_t start = thread == 0 || times_ != nullptr ? elapsed() : 0;
    if (thread == 0 && start >= next_look_) {
      look_up(start);
    }
    if (__atomic_load_n(&cancelled_, __ATOMIC_RELAXED)) {
      return;
    }
    std::byte* scratch = processor_.scratch + (thread * processor_.scratch_bytes);
    const kernels::Fault fault =
        kernels::run_task(list_.commands[job], task,
                          {list_.addresses, reinterpret_cast<float*>(scratch), processor_.micro});
    const uint64_t number = list_.first_tasks[job] + task;
    if (fault.happened) {
      note(number, {job, fault.found, fault.low, fault.high});
    }
    if (times_ != nullptr) {
      times_[number] = {static_cast<uint64_t>(thread), static_cast<uint64_t>(start),
                        static_cast<uint64_t>(elapsed())};
    }
  }

  Verdict verdict() const { return cancelled_ ? Verdict{Status::cancelled} : verdict_; }

 private:
  int64_t elapsed() const { return platform_.nanoseconds() - start_; }

  // Whatever the host sends during a run cancels it, as does its going.
  void look_up(int64_t now) {
    next_look_ = now + kNanosecondsBetweenLooks;
    if (platform_.has_input()) {
      __atomic_store_n(&cancelled_, true, __ATOMIC_RELAXED);
    } else if (now >= next_sign_) {
      next_sign_ = now + kNanosecondsBetweenSigns;
      link_.reply(Status::working);
    }
  }

  // Kernels stay in bounds whatever they read, so the list runs on after a fault. Keeping the
  // earliest makes the error the same on any number of threads.
  void note(uint64_t task, const Refusal& fault) {
    while (__atomic_exchange_n(&locked_, 1, __ATOMIC_ACQUIRE) != 0) {
    }
    if (verdict_.status == Status::ok || task < faulty_task_) {
      verdict_ = {Status::fault, fault};
      faulty_task_ = task;
    }
    __atomic_store_n(&locked_, 0, __ATOMIC_RELEASE);
  }

  const CommandList& list_;
  TaskTime* times_;
  const Processor& processor_;
  Platform& platform_;
  Link& link_;
  int64_t start_;
  int64_t next_look_ = kNanosecondsBetweenLooks;  // these two are thread 0's
  int64_t next_sign_ = kNanosecondsBetweenSigns;
  bool cancelled_ = false;
  int locked_ = 0;  // for the next two
  Verdict verdict_;
  uint64_t faulty_task_ = 0;
};

}  // namespace

Verdict execute(const CommandList& list, TaskTime* times, const Processor& processor,
                Platform& platform, Link& link) {
  Execution execution(list, times, processor, platform, link);
  platform.run(list.jobs, execution);
  return execution.verdict();
}

}  // namespace trivet::device

#include "device/execution.h"

namespace trivet::device {
namespace {

class Execution final : public Work, public kernels::Watch {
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
    if (should_stop()) {
      return;
    }
    const int64_t start = times_ != nullptr ? elapsed() : 0;
    std::byte* scratch = processor_.scratch + (thread * processor_.scratch_bytes);
    const kernels::Fault fault = kernels::run_task(
        list_.commands[job], task,
        {list_.addresses, reinterpret_cast<float*>(scratch), processor_.micro, this});
    const uint64_t number = list_.first_tasks[job] + task;
    if (fault.happened) {
      note(number, {job, fault.found, fault.low, fault.high});
    }
    if (times_ != nullptr) {
      times_[number] = {static_cast<uint64_t>(thread), static_cast<uint64_t>(start),
                        static_cast<uint64_t>(elapsed())};
    }
  }

  // Whichever thread comes by first when it is time looks at the host.
  bool should_stop() noexcept override {
    if (const int64_t now = elapsed();
        now >= __atomic_load_n(&next_look_, __ATOMIC_RELAXED) && try_lock()) {
      look_up(now);
      unlock();
    }
    return __atomic_load_n(&cancelled_, __ATOMIC_RELAXED);
  }

  Verdict verdict() const { return cancelled_ ? Verdict{Status::cancelled} : verdict_; }

 private:
  int64_t elapsed() const { return platform_.nanoseconds() - start_; }

  bool try_lock() { return __atomic_exchange_n(&locked_, 1, __ATOMIC_ACQUIRE) == 0; }
  void unlock() { __atomic_store_n(&locked_, 0, __ATOMIC_RELEASE); }

  // Whatever the host sends during a run cancels it, as does its going.
  void look_up(int64_t now) {
    __atomic_store_n(&next_look_, now + kNanosecondsBetweenLooks, __ATOMIC_RELAXED);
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
    while (!try_lock()) {
    }
    if (verdict_.status == Status::ok || task < faulty_task_) {
      verdict_ = {Status::fault, fault};
      faulty_task_ = task;
    }
    unlock();
  }

  const CommandList& list_;
  TaskTime* times_;
  const Processor& processor_;
  Platform& platform_;
  Link& link_;
  int64_t start_;
  int64_t next_look_ = kNanosecondsBetweenLooks;
  bool cancelled_ = false;
  int locked_ = 0;  // for the link, and for the rest
  int64_t next_sign_ = kNanosecondsBetweenSigns;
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

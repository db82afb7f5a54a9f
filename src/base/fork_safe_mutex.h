// A mutex that a forked child finds unlocked, since the thread that held it is not there.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "base/processor.h"

namespace trivet {

class ForkSafeMutex {
 public:
  std::timed_mutex& get() {
    const int process = process_id();
    for (int seen = process_; seen != process; seen = process_) {
      if (seen != -process && process_.compare_exchange_strong(seen, -process)) {
        was_held_at_fork_ = was_held_at_fork_ || !std::unique_lock(mutex_, std::try_to_lock);
        std::construct_at(&mutex_);
        process_ = process;
      }
    }
    return mutex_;
  }

  // If so, what it guards may be half changed.
  bool was_held_at_fork() {
    get();
    return was_held_at_fork_;
  }

 private:
  std::timed_mutex mutex_;
  bool was_held_at_fork_ = false;
  std::atomic<int> process_ = process_id();  // whose it is; negated while that one renews it
};

}  // namespace trivet

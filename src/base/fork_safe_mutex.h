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
        std::construct_at(&mutex_);
        process_ = process;
      }
    }
    return mutex_;
  }

 private:
  std::timed_mutex mutex_;
  std::atomic<int> process_ = process_id();  // whose it is; negated while that one renews it
};

}  // namespace trivet

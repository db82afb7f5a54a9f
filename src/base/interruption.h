// What may end a run before it has finished: a request to stop, or a deadline.
#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <stop_token>

namespace trivet {

struct Interruption {
  using Clock = std::chrono::steady_clock;

  std::stop_token stop;
  std::optional<Clock::time_point> deadline;

  // Once true, it stays so.
  bool is_due() const { return stop.stop_requested() || (deadline && Clock::now() >= *deadline); }

  // Throws `cancelled` or `timeout` if it is due.
  void check() const {
    if (is_due()) {
      raise();
    }
  }

  // Waits for the mutex, and checks meanwhile.
  std::unique_lock<std::timed_mutex> lock(std::timed_mutex& mutex) const;

 private:
  [[noreturn]] void raise() const;
};

}  // namespace trivet

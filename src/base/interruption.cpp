#include "base/interruption.h"

#include "base/error.h"

namespace trivet {

std::unique_lock<std::timed_mutex> Interruption::lock(std::timed_mutex& mutex) const {
  if (!stop.stop_possible() && !deadline) {
    return std::unique_lock(mutex);
  }
  constexpr std::chrono::milliseconds kBetweenChecks{1};
  while (!mutex.try_lock_for(kBetweenChecks)) {
    check();
  }
  return {mutex, std::adopt_lock};
}

void Interruption::raise() const {
  if (stop.stop_requested()) {
    fail(ErrorCode::cancelled, "the run was cancelled");
  }
  fail(ErrorCode::timeout, "the run did not finish by its deadline");
}

}  // namespace trivet

#include "runtime/relay.h"

#include <algorithm>

namespace trivet {

Relay::Relay(std::span<const Stage::Overlap> overlaps,
             std::span<const std::unique_ptr<Launch>> launches)
    : overlaps_(overlaps), launches_(launches), ended_(overlaps.size()) {
  for (const Stage::Overlap& overlap : overlaps) {
    if (overlap.worker > 0 && std::ranges::count(helpers_, overlap.worker) == 0) {
      helpers_.push_back(overlap.worker);
    }
  }
}

void Relay::run(const RunContext& context, Workspace& workspace) {
  context_ = &context;
  std::unique_lock lock(mutex_);
  std::fill(ended_.begin(), ended_.end(), false);
  first_skipped_ = overlaps_.size();
  try {
    for (; busy_helpers_ < helpers_.size(); ++busy_helpers_) {
      workspace.helper(busy_helpers_).post([this, worker = helpers_[busy_helpers_]] {
        serve(worker);
      });
    }
  } catch (...) {
    note_failure(0);
  }
  lock.unlock();
  serve(0);
  lock.lock();
  changed_.wait(lock, [this] { return busy_helpers_ == 0; });
  if (failure_) {
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
}

void Relay::serve(size_t worker) {
  std::unique_lock lock(mutex_);
  for (size_t part = 0; part < first_skipped_; ++part) {
    if (overlaps_[part].worker != worker) {
      continue;
    }
    const auto has_ended = [this](size_t other) -> bool { return ended_[other]; };
    changed_.wait(lock, [&] {
      return part >= first_skipped_ || std::ranges::all_of(overlaps_[part].waits, has_ended);
    });
    if (part < first_skipped_ && launches_[part] != nullptr) {
      lock.unlock();
      try {
        launches_[part]->submit(*context_).wait();
        lock.lock();
      } catch (...) {
        lock.lock();
        note_failure(part);
      }
    }
    ended_[part] = true;
    changed_.notify_all();
  }
  busy_helpers_ -= worker > 0 ? 1 : 0;
  changed_.notify_all();
}

void Relay::note_failure(size_t part) {
  if (part < first_skipped_) {
    first_skipped_ = part;
    failure_ = std::current_exception();
  }
}

}  // namespace trivet

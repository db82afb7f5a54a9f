#include "threads/work_queue.h"

#include <system_error>

#include "base/error.h"

namespace trivet {

std::jthread start_thread(std::function<void()> work) {
  try {
    return std::jthread(std::move(work));
  } catch (const std::system_error& error) {
    fail(ErrorCode::limit, "cannot start a thread: {}", error.what());
  }
}

WorkQueue::~WorkQueue() {
  const std::scoped_lock lock(mutex_);
  closing_ = true;
  changed_.notify_one();
}

void WorkQueue::post(std::function<void()> work) {
  const std::scoped_lock lock(mutex_);
  if (!thread_.joinable()) {
    thread_ = start_thread([this] { serve(); });
  }
  waiting_.push_back(std::move(work));
  changed_.notify_one();
}

void WorkQueue::serve() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closing_ || !waiting_.empty(); });
    if (waiting_.empty()) {
      return;
    }
    const std::function<void()> work = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    work();
  }
}

}  // namespace trivet

#include "threads/work_queue.h"

#include <condition_variable>
#include <system_error>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/processor.h"

namespace trivet {

std::jthread start_thread(std::function<void()> work) {
  try {
    return std::jthread(std::move(work));
  } catch (const std::system_error& error) {
    fail(ErrorCode::limit, "cannot start a thread: {}", error.what());
  }
}

class WorkQueue::Server {
 public:
  ~Server() { post(nullptr); }

  void post(std::function<void()> work) {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(work));
    changed_.notify_one();
  }

 private:
  std::function<void()> take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !waiting_.empty(); });
    std::function<void()> work = std::move(waiting_[taken_++]);
    if (2 * taken_ >= std::ssize(waiting_)) {
      waiting_.erase(waiting_.begin(), waiting_.begin() + std::exchange(taken_, 0));
    }
    return work;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  // An empty one is the last. Unlike a deque, this allocates nothing once it has grown.
  std::vector<std::function<void()>> waiting_;
  ptrdiff_t taken_ = 0;  // those at its front
  std::jthread thread_ = start_thread([this] {
    while (const std::function<void()> work = take()) {
      work();
    }
  });
};

WorkQueue::WorkQueue() = default;

WorkQueue::~WorkQueue() {
  forget_inherited_server();
}

void WorkQueue::post(std::function<void()> work) {
  const std::scoped_lock lock(mutex_.get());
  forget_inherited_server();
  if (server_ == nullptr) {
    server_ = std::make_unique<Server>();
  }
  server_->post(std::move(work));
}

// After a fork its thread does not exist, so it can be neither used nor destroyed.
void WorkQueue::forget_inherited_server() {
  if (const int process = process_id(); std::exchange(process_, process) != process) {
    [[maybe_unused]] const Server* abandoned = server_.release();
  }
}

}  // namespace trivet

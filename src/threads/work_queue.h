// Does work on a thread of its own, one piece after another.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace trivet {

// Throws `limit` where the system will not have another.
std::jthread start_thread(std::function<void()> work);

// The thread starts with the first piece, and the destructor waits for the last.
class WorkQueue {
 public:
  WorkQueue() = default;
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;
  ~WorkQueue();

  // The work must not throw.
  void post(std::function<void()> work);

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> waiting_;
  bool closing_ = false;
  std::jthread thread_;
};

}  // namespace trivet

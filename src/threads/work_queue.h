// Does work on a thread of its own, one piece after another.
#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "base/fork_safe_mutex.h"

namespace trivet {

// Throws `limit` where the system will not have another.
std::jthread start_thread(std::function<void()> work);

// The thread starts with the first piece, and the destructor waits for the last.
class WorkQueue {
 public:
  WorkQueue();
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;
  ~WorkQueue();

  // The work must not throw.
  void post(std::function<void()> work);

 private:
  class Server;

  void forget_inherited_server();

  ForkSafeMutex mutex_;
  std::unique_ptr<Server> server_;
  int process_ = 0;  // the one that started it
};

}  // namespace trivet

// The devices of the executors that share some threads. Each lasts while one of them uses it.
#pragma once

#include <vector>

#include "backend/backend.h"
#include "base/fork_safe_mutex.h"

namespace trivet {

class DevicePool {
 public:
  // Starts those that are not running. Throws if one cannot start.
  std::vector<OpenDevice> open(std::span<const DeviceChoice> choices, int threads);

 private:
  struct Entry {
    DeviceChoice choice;
    std::weak_ptr<Device> device;
  };

  ForkSafeMutex mutex_;
  std::vector<Entry> entries_;
};

}  // namespace trivet

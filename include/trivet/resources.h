// What several executors may share, so that an application pays for it once. Both are handles:
// copies stand for the same thing, which lasts as long as any of them or of its executors.
#pragma once

#include <cstddef>
#include <memory>

namespace trivet {
struct ArenaData;
class DevicePool;
class ThreadPool;
}  // namespace trivet

#pragma GCC visibility push(default)
namespace trivet {

inline constexpr int kMaxThreads = 1024;

// Workers, which serve one executor at a time. The thread that calls `run` counts as one of them.
// Executors that share them also share their devices' processes, and the weights in those.
class Threads {
 public:
  // 0 means the physical cores within the affinity mask and the cgroup's quota.
  explicit Threads(int count = 0);

  int count() const;

  // Internal.
  ThreadPool& pool() const { return *pool_; }
  DevicePool& devices() const { return *devices_; }

 private:
  std::shared_ptr<ThreadPool> pool_;
  std::shared_ptr<DevicePool> devices_;
};

// The memory for intermediate tensors and for the kernels' scratch. It keeps nothing from one run
// to the next, so it is only as large as the largest needs. Its executors take turns.
class Arena {
 public:
  Arena();

  // What it holds now.
  size_t bytes() const;

  // Gives the memory back to the system, once no run is in it. The next run takes it again.
  void release() const;

  // Internal.
  ArenaData& data() const { return *data_; }

 private:
  std::shared_ptr<ArenaData> data_;
};

}  // namespace trivet
#pragma GCC visibility pop

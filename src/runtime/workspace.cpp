#include "runtime/workspace.h"

#include <algorithm>

#include "base/allocate.h"
#include "base/error.h"
#include "base/processor.h"
#include "runtime/device_pool.h"

namespace trivet {

constexpr size_t kUsualPlans = 16;

Threads::Threads(int count) : devices_(std::make_shared<DevicePool>()) {
  if (count < 0 || count > kMaxThreads) {
    fail(ErrorCode::bad_argument, "threads must be from 1 to {}, or 0 for all cores, but is {}",
         kMaxThreads, count);
  }
  pool_ = std::make_shared<ThreadPool>(count > 0 ? count : std::min(usable_cores(), kMaxThreads));
}

int Threads::count() const {
  return pool_->size();
}

Arena::Arena() : data_(std::make_shared<ArenaData>()) {}

size_t Arena::bytes() const {
  const std::scoped_lock lock(data_->mutex.get());
  return data_->capacity();
}

void Arena::release() const {
  const std::scoped_lock lock(data_->mutex.get());
  data_->release();
}

std::byte* ArenaData::reserve(size_t bytes) {
  if (bytes > capacity_ || memory_ == nullptr) {
    release();  // first, so that the old and the new are never held together
    memory_ = allocate(bytes);
    capacity_ = bytes;
  }
  return memory_.get();
}

void ArenaData::release() {
  discard({memory_.get(), capacity_});
  memory_.reset();
  capacity_ = 0;
}

Workspace::Workspace(const ExecutorOptions& options, std::span<const DeviceChoice> choices)
    : threads(options.shared_threads ? *options.shared_threads : Threads(options.threads)),
      arena(options.shared_arena ? *options.shared_arena : Arena()),
      shares_arena(options.shared_arena),
      plans_per_stage(options.cached_plans > 0 ? options.cached_plans : kUsualPlans),
      memory_budget(options.memory_budget),
      observer(options.observer) {
  if (options.threads != 0 && options.threads != threads.count()) {
    fail(ErrorCode::bad_argument, "threads is {}, but the shared ones are {}", options.threads,
         threads.count());
  }
  devices = threads.devices().open(choices, threads.count());
}

Device* Workspace::device_of(const Backend* backend) const {
  const auto found = std::ranges::find(devices, backend, &OpenDevice::backend);
  return found != devices.end() ? found->device.get() : nullptr;
}

WorkQueue& Workspace::helper(size_t number) {
  while (helpers.size() <= number) {
    helpers.push_back(std::make_unique<WorkQueue>());
  }
  return *helpers[number];
}

DeviceStatistics Workspace::device_statistics() const {
  using Sum = DeviceStatistics;
  Sum sum;
  for (const OpenDevice& open : devices) {
    const DeviceStatistics one = open.device->statistics();
    for (const auto count : {&Sum::starts, &Sum::losses, &Sum::requests, &Sum::weight_bytes,
                             &Sum::bytes_in, &Sum::bytes_out, &Sum::builds}) {
      sum.*count += one.*count;
    }
  }
  return sum;
}

void Workspace::expect_within_budget(size_t arena_bytes, size_t tensor_bytes) const {
  if (const size_t need = arena_bytes + tensor_bytes + state_bytes;
      memory_budget > 0 && need > memory_budget) {
    fail(
        ErrorCode::limit,
        "the memory budget is {} bytes, but {} are needed: {} for the arena, {} for results and {} "
        "for states",
        memory_budget, need, arena_bytes, tensor_bytes, state_bytes);
  }
}

std::byte* Workspace::reserve(size_t arena_bytes, size_t tensor_bytes) const {
  ArenaData& memory = arena.data();
  if (memory_budget > 0 && !shares_arena &&
      memory.capacity() + tensor_bytes + state_bytes > memory_budget) {
    memory.release();  // it grew for a plan with smaller results
  }
  return memory.reserve(arena_bytes);
}

}  // namespace trivet

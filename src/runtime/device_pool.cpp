#include "runtime/device_pool.h"

#include <algorithm>

namespace trivet {

std::vector<OpenDevice> DevicePool::open(std::span<const DeviceChoice> choices, int threads) {
  const std::scoped_lock lock(mutex_.get());
  std::vector<OpenDevice> devices;
  for (const DeviceChoice& choice : choices) {
    const auto found = std::ranges::find(entries_, choice, &Entry::choice);
    Entry& entry = found != entries_.end() ? *found : entries_.emplace_back(Entry{choice});
    std::shared_ptr<Device> device = entry.device.lock();
    if (device == nullptr) {
      entry.device = device = choice.backend->open(choice, threads);
    }
    devices.push_back({choice.backend, std::move(device)});
  }
  return devices;
}

}  // namespace trivet

#include "device/objects.h"

#include <limits>

namespace trivet::device {

std::span<std::byte> allocate(Platform& platform, uint64_t bytes) {
  if (bytes > std::numeric_limits<size_t>::max() / 2) {
    return {};
  }
  const auto size = greater<size_t>(static_cast<size_t>(bytes), 1);
  std::byte* memory = platform.allocate(size);
  return {memory, memory != nullptr ? size : 0};
}

Objects::Objects(Platform& platform)
    : platform_(platform),
      entries_(reinterpret_cast<Entry*>(platform.allocate(kMost * sizeof(Entry)))) {}

Objects::~Objects() {
  for (uint32_t place = 0; place < used_; ++place) {
    release(entries_[place].handle);
  }
  if (entries_ != nullptr) {
    platform_.release(std::as_writable_bytes(std::span(entries_, kMost)));
  }
}

Handle Objects::add(Object object) {
  if (object.memory.empty()) {
    return 0;
  }
  uint32_t place = first_free_;
  if (place < kMost) {
    first_free_ = entries_[place].next_free;
  } else if (used_ < kMost && entries_ != nullptr) {
    place = used_++;
  } else {
    platform_.release(object.memory);
    return 0;
  }
  entries_[place] = {.object = object, .handle = (++count_ * kMost) + place};
  return entries_[place].handle;
}

Object Objects::find(Handle handle) const {
  const auto place = static_cast<uint32_t>(handle % kMost);
  return place < used_ && entries_[place].handle == handle ? entries_[place].object : Object{};
}

bool Objects::release(Handle handle) {
  const Object object = find(handle);
  if (object.type == Object::Type::none) {
    return false;
  }
  platform_.release(object.memory);
  const auto place = static_cast<uint32_t>(handle % kMost);
  entries_[place] = {.next_free = first_free_};
  first_free_ = place;
  return true;
}

}  // namespace trivet::device

// The buffers and command lists that the server keeps, under the handles by which the host names
// them. A handle is a place in a table and a count, so one that was released never names another.
#pragma once

#include "device/platform.h"

namespace trivet::device {

struct Object {
  enum class Type : uint8_t { none, buffer, read_only_buffer, list };

  Type type = Type::none;
  std::span<std::byte> memory;  // from the platform
};

class Objects {
 public:
  static constexpr uint32_t kMost = 1 << 18;

  explicit Objects(Platform& platform);
  Objects(const Objects&) = delete;
  Objects& operator=(const Objects&) = delete;
  ~Objects();

  // Takes the memory over. Gives 0 if there is none, or no room for it.
  Handle add(Object object);

  // Of type `none` unless the handle is a live one.
  Object find(Handle handle) const;

  bool release(Handle handle);

 private:
  struct Entry {
    Object object;
    Handle handle;
    uint32_t next_free;
  };

  Platform& platform_;
  Entry* entries_;
  uint32_t used_ = 0;  // those past this have never been touched
  uint32_t first_free_ = kMost;
  uint64_t count_ = 0;
};

// Null if the platform has not so much, or if no address space has.
std::span<std::byte> allocate(Platform& platform, uint64_t bytes);

}  // namespace trivet::device

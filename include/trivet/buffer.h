// The caller's memory, for a run to read or write where it lies: see trivet/bindings.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#pragma GCC visibility push(default)
namespace trivet {

enum class Access : uint8_t { read, read_write };

// A handle: copies stand for the same memory.
class Buffer {
 public:
  // The memory must outlive every copy of the handle, which `owner` can see to.
  static Buffer writable(std::span<std::byte> bytes, std::shared_ptr<const void> owner = nullptr);
  static Buffer read_only(std::span<const std::byte> bytes,
                          std::shared_ptr<const void> owner = nullptr);

  // Maps a memfd, a dma-buf or a file, from any offset. With `bytes` of 0, it maps all the rest.
  // The caller may close its descriptor afterwards, but must not shrink the file.
  static Buffer map(int descriptor, Access access, size_t offset = 0, size_t bytes = 0);

  // New zeros, in a memfd that a device can map. They take no memory until they are touched, and
  // the child of a fork shares them. Throws `limit`.
  static Buffer shared(size_t bytes);

  // Some of the bytes. A device maps a buffer once for all of its parts.
  Buffer part(size_t offset, size_t bytes) const;
  // Internal. What this is a part of, or else itself.
  Buffer whole() const;

  std::byte* data() const { return bytes_.data(); }
  size_t size() const { return bytes_.size(); }
  Access access() const { return access_; }
  const std::shared_ptr<const void>& owner() const { return owner_; }

  // Of a buffer that was mapped: its own copy of the descriptor, by which a device maps it too, and
  // where it starts in that. Others have -1.
  int descriptor() const { return descriptor_; }
  size_t offset() const { return descriptor_ < 0 ? 0 : offset_ + (data() - whole_.data()); }

  // For a dma-buf, these tell its driver that the processor starts and ends using it, which waits
  // for the device and keeps the caches right. A run calls them for the buffers that are bound.
  void begin_use(Access access) const;
  void end_use(Access access) const noexcept;

 private:
  Buffer(std::span<std::byte> bytes, Access access, std::shared_ptr<const void> owner);

  std::span<std::byte> bytes_;
  std::span<std::byte> whole_;
  Access access_;
  int descriptor_ = -1;  // the owner keeps it open
  size_t offset_ = 0;    // of the whole
  bool is_dma_buf_ = false;
  std::shared_ptr<const void> owner_;
};

}  // namespace trivet
#pragma GCC visibility pop

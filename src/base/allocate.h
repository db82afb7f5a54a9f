// Aligned memory for tensors, weights and arenas.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace trivet {

// A cache line, and the widest vector.
inline constexpr size_t kAlignment = 64;

// Throws `limit` unless so many bytes more are within Limit::memory.
void expect_room(size_t bytes);

// Uninitialised. Throws as that does, or where the system has no such memory.
std::shared_ptr<std::byte> allocate(size_t bytes);

// Zeros that take no memory until they are written, and so do not count.
std::shared_ptr<std::byte> allocate_zeros(size_t bytes);

// Gives the system back the whole pages among bytes that are about to be freed, which the heap
// might otherwise keep.
void discard(std::span<std::byte> bytes);

inline bool is_aligned(const std::byte* address) {
  return reinterpret_cast<uintptr_t>(address) % kAlignment == 0;
}

}  // namespace trivet

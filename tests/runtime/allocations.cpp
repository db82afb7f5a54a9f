#include "runtime/allocations.h"

#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

using trivet::test::allocations;
using trivet::test::releases;

void* counted(size_t bytes, size_t alignment = alignof(std::max_align_t)) {
  ++allocations;
  void* memory = nullptr;
  return posix_memalign(&memory, alignment, bytes) == 0 ? memory : nullptr;
}

void release(void* memory) {
  releases += memory != nullptr ? 1 : 0;
  std::free(memory);
}

}  // namespace

// Everything that the library allocates comes through these.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void* operator new(size_t bytes) {
  void* memory = counted(bytes);
  return memory != nullptr ? memory : throw std::bad_alloc();
}
void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return counted(bytes);
}
void* operator new(size_t bytes, std::align_val_t alignment) {
  return counted(bytes, static_cast<size_t>(alignment));
}
void* operator new(size_t bytes, std::align_val_t alignment,
                   const std::nothrow_t& /*tag*/) noexcept {
  return counted(bytes, static_cast<size_t>(alignment));
}
void operator delete(void* memory) noexcept {
  release(memory);
}
void operator delete(void* memory, size_t /*bytes*/) noexcept {
  release(memory);
}
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  release(memory);
}
void operator delete(void* memory, size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  release(memory);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

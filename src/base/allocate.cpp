#include "base/allocate.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>

#include "base/error.h"

namespace trivet {

std::shared_ptr<std::byte> allocate(size_t bytes) {
  // Huge pages spare large weights and arenas most of their page faults and TLB misses.
  constexpr size_t kHugePage = size_t{2} << 20;
  const bool huge = bytes >= kHugePage;
  const std::align_val_t alignment{huge ? kHugePage : kAlignment};
  void* memory = operator new(bytes, alignment, std::nothrow);
  if (memory == nullptr) {
    fail(ErrorCode::limit, "out of memory: {} bytes could not be allocated", bytes);
  }
  if (huge) {
    madvise(memory, bytes - (bytes % kHugePage), MADV_HUGEPAGE);  // advice: it may be refused
  }
  return {static_cast<std::byte*>(memory),
          [alignment](std::byte* block) { operator delete(block, alignment); }};
}

std::shared_ptr<std::byte> allocate_zeros(size_t bytes) {
  const size_t size = std::max<size_t>(bytes, 1);
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    fail(ErrorCode::limit, "out of memory: {} bytes could not be allocated", bytes);
  }
  madvise(memory, size, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(memory), [size](std::byte* block) { munmap(block, size); }};
}

void discard(std::span<std::byte> bytes) {
  const size_t page = sysconf(_SC_PAGESIZE);
  void* start = bytes.data();
  if (size_t size = bytes.size(); std::align(page, page, start, size) != nullptr) {
    madvise(start, size - (size % page), MADV_DONTNEED);
  }
}

}  // namespace trivet

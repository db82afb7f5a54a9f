#include "base/allocate.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <new>

#include "base/error.h"
#include "base/limits.h"

namespace trivet {
namespace {

// What a block costs beside its bytes, with the tensor that holds it.
constexpr size_t kOverhead = 256;

std::atomic<size_t> held_bytes = 0;

}  // namespace

void expect_room(size_t bytes) {
  expect_within(Limit::memory, bytes, "the work");
  expect_within(Limit::memory, bytes + held_bytes.load(std::memory_order_relaxed), "the work");
}

std::shared_ptr<std::byte> allocate(size_t bytes) {
  expect_room(bytes);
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
  held_bytes.fetch_add(bytes + kOverhead, std::memory_order_relaxed);
  return {static_cast<std::byte*>(memory), [alignment, bytes](std::byte* block) {
            held_bytes.fetch_sub(bytes + kOverhead, std::memory_order_relaxed);
            operator delete(block, alignment);
          }};
}

std::shared_ptr<std::byte> allocate_zeros(size_t bytes) {
  expect_within(Limit::memory, bytes, "a state");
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

// The entry point, memory, threads and time on Linux.
#include "device/hexagon/system.h"

#include <limits>

#include "device/hexagon/linux.h"

namespace trivet::device::hexagon {
namespace {

constexpr int kReadable = 1;
constexpr int kWritable = 2;
constexpr int kShared = 1;
constexpr int kPrivateZeros = 0x22;
constexpr uint64_t kOffsetUnit = 4096;  // mmap2's, whatever the page size

constexpr size_t kStackBytes = 256 << 10;

// Keeps every size, and its rounding up to pages, within an int.
constexpr size_t kMostBytes = std::numeric_limits<int32_t>::max() - kPageBytes;

std::byte* map(size_t bytes, int access, int flags, int descriptor, uint64_t offset) {
  // QEMU keeps only 32 bits of an offset, and would map another part of the file.
  if (bytes > kMostBytes || offset > std::numeric_limits<uint32_t>::max()) {
    return nullptr;
  }
  const int32_t result =
      system_call(Call::mmap2, nullptr, bytes, access, flags, descriptor, offset / kOffsetUnit);
  const bool failed = result < 0 && result > -4096;
  return failed ? nullptr : reinterpret_cast<std::byte*>(result);  // NOLINT(*-no-int-to-ptr)
}

}  // namespace

int32_t trap(Call call, const std::array<uintptr_t, 6>& arguments) {
  register uintptr_t r0 asm("r0") = arguments[0];
  register uintptr_t r1 asm("r1") = arguments[1];
  register uintptr_t r2 asm("r2") = arguments[2];
  register uintptr_t r3 asm("r3") = arguments[3];
  register uintptr_t r4 asm("r4") = arguments[4];
  register uintptr_t r5 asm("r5") = arguments[5];
  register Call r6 asm("r6") = call;
  asm volatile("trap0(#1)"
               : "+r"(r0)
               : "r"(r1), "r"(r2), "r"(r3), "r"(r4), "r"(r5), "r"(r6)
               : "memory");
  return static_cast<int32_t>(r0);
}

void exit_program(int status) {
  system_call(Call::exit_group, status);
  __builtin_unreachable();
}

std::byte* allocate_pages(size_t bytes) {
  return map(bytes, kReadable | kWritable, kPrivateZeros, -1, 0);
}

std::byte* map_file(int descriptor, uint64_t offset, size_t bytes, bool writable) {
  return map(bytes, writable ? kReadable | kWritable : kReadable, kShared, descriptor, offset);
}

void release_pages(std::span<std::byte> memory) {
  system_call(Call::munmap, memory.data(), memory.size());
}

bool forbid_pages(std::span<std::byte> memory) {
  return system_call(Call::mprotect, memory.data(), memory.size(), 0) == 0;
}

bool start_thread(void (*body)(void*), void* argument) {
  // CLONE_VM, CLONE_FS, CLONE_FILES, CLONE_SIGHAND, CLONE_THREAD and CLONE_SYSVSEM
  constexpr uintptr_t kShareAll = 0x50f00;
  constexpr size_t kBytes = kPageBytes + kStackBytes;
  std::byte* stack = allocate_pages(kBytes);
  if (stack == nullptr) {
    return false;
  }
  forbid_pages({stack, kPageBytes});

  // The new thread wakes with these registers and an empty stack, so it cannot return from here.
  register uintptr_t r0 asm("r0") = kShareAll;
  register std::byte* r1 asm("r1") = stack + kBytes;
  register Call r6 asm("r6") = Call::clone;
  register void (*r7)(void*) asm("r7") = body;
  register void* r8 asm("r8") = argument;
  asm volatile(
      "trap0(#1)\n"
      "p0 = cmp.eq(r0, #0)\n"
      "if (!p0) jump 1f\n"
      "r0 = r8\n"
      "callr r7\n"
      "1:"
      : "+r"(r0)
      : "r"(r1), "r"(r6), "r"(r7), "r"(r8)
      : "p0", "memory");
  const bool started = static_cast<int32_t>(r0) > 0;
  if (!started) {
    release_pages({stack, kBytes});
  }
  return started;
}

void sleep_on(const uint32_t& word, uint32_t expected) {
  constexpr int kPrivateWait = 128;
  system_call(Call::futex, &word, kPrivateWait, expected, nullptr);
}

void wake_all(const uint32_t& word) {
  constexpr int kPrivateWake = 129;
  system_call(Call::futex, &word, kPrivateWake, std::numeric_limits<int32_t>::max());
}

int64_t steady_nanoseconds() {
  constexpr int kMonotonic = 1;
  Time now;
  system_call(Call::clock_gettime, kMonotonic, &now);
  return (now.seconds * int64_t{1'000'000'000}) + now.nanoseconds;
}

// No static object has a constructor to run.
extern "C" [[noreturn]] void _start() {  // NOLINT(readability-identifier-naming)
  run_program();
}

}  // namespace trivet::device::hexagon

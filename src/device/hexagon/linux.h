// Linux's system calls on Hexagon, for which there is no C library.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace trivet::device::hexagon {

enum class Call : int32_t {
  close = 57,
  read = 63,
  write = 64,
  ppoll = 73,
  exit_group = 94,
  futex = 98,
  clock_gettime = 113,
  kill = 129,
  rt_sigaction = 134,
  getsockopt = 209,
  recvmsg = 212,
  munmap = 215,
  clone = 220,
  mmap2 = 222,
  mprotect = 226,
  statx = 291,
  pidfd_open = 434,
};

// A call that fails gives one of these, or another from -4095 to -1.
inline constexpr int32_t kNoSuchProcess = -3;
inline constexpr int32_t kInterrupted = -4;
inline constexpr int32_t kNotASocket = -88;

struct Time {
  int32_t seconds = 0;
  int32_t nanoseconds = 0;
};

int32_t trap(Call call, const std::array<uintptr_t, 6>& arguments);

template <class... Arguments>
int32_t system_call(Call call, Arguments... arguments) {
  const auto word = []<class T>(T argument) {
    if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
      return reinterpret_cast<uintptr_t>(argument);
    } else {
      return static_cast<uintptr_t>(argument);
    }
  };
  return trap(call, {word(arguments)...});
}

// Shares part of a file, from a multiple of the page size on. Null on failure.
std::byte* map_file(int descriptor, uint64_t offset, size_t bytes, bool writable);

}  // namespace trivet::device::hexagon

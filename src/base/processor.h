// What the calling thread's processor offers: cores, a spinning hint, and its float mode.
#pragma once

#include <cstddef>
#include <cstdint>

namespace trivet {

// The physical cores within the affinity mask and the cgroup's quota; at least 1.
int usable_cores();

// In bytes: the machine's memory and swap, within the cgroup's limit.
size_t usable_memory();

// Differs in a forked child, which has none of its parent's threads.
int process_id();

// Tells the core that this is a spin-wait.
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// While one lives, its thread treats denormal floats as zero, since some processors take a hundred
// times as long over them, and rounds to nearest. It leaves the mode as it found it.
class KernelFloatMode {
 public:
  KernelFloatMode();
  KernelFloatMode(const KernelFloatMode&) = delete;
  KernelFloatMode& operator=(const KernelFloatMode&) = delete;
  ~KernelFloatMode();

 private:
  uint64_t saved_;
};

}  // namespace trivet

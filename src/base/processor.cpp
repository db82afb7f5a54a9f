#include "base/processor.h"

#include <fmt/core.h>
#include <pthread.h>
#include <sched.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <set>
#include <string>
#include <thread>

#include "base/integer.h"

namespace trivet {
namespace {

constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();

int64_t cores_in_affinity_mask() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof(mask), &mask) != 0) {
    return std::thread::hardware_concurrency();
  }
  std::set<std::string> cores;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) {
      std::string siblings = std::to_string(cpu);
      std::ifstream(
          fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu)) >>
          siblings;
      cores.insert(siblings);
    }
  }
  return static_cast<int64_t>(cores.size());
}

// The quota that one cgroup's folder sets, in version 2's file or version 1's two.
int64_t cores_in(const std::filesystem::path& folder) {
  int64_t quota = 0;
  int64_t period = 0;
  std::ifstream(folder / "cpu.max") >> quota >> period;
  std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
  std::ifstream(folder / "cpu.cfs_period_us") >> period;
  return quota > 0 && period > 0 ? ceil_divide(quota, period) : kUnlimited;
}

// The same for its bytes of memory.
int64_t memory_in(const std::filesystem::path& folder) {
  int64_t bytes = 0;
  std::ifstream(folder / "memory.max") >> bytes;
  std::ifstream(folder / "memory.limit_in_bytes") >> bytes;
  return bytes > 0 ? bytes : kUnlimited;
}

// The tightest of this process's cgroups and their ancestors.
int64_t cgroup_quota(int64_t (*read)(const std::filesystem::path& folder)) {
  int64_t quota = kUnlimited;
  std::ifstream memberships("/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {  // "id:controllers:path"
    const size_t start = line.find(':') + 1;
    const size_t end = line.find(':', start);
    std::filesystem::path folder = "/sys/fs/cgroup/" + line.substr(start, end - start);
    quota = std::min(quota, read(folder));
    for (const auto& part : std::filesystem::path(line.substr(end + 1)).relative_path()) {
      folder /= part;
      quota = std::min(quota, read(folder));
    }
  }
  return quota;
}

#if defined(__x86_64__)
constexpr uint64_t kKernelMode = 0x9fc0;  // flush to zero, denormals are zero, no traps

uint64_t float_mode() {
  return __builtin_ia32_stmxcsr();
}

void set_float_mode(uint64_t mode) {
  __builtin_ia32_ldmxcsr(static_cast<uint32_t>(mode));
}
#elif defined(__aarch64__)
constexpr uint64_t kKernelMode = uint64_t{1} << 24;  // flush to zero

uint64_t float_mode() {
  uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}

void set_float_mode(uint64_t mode) {
  asm volatile("msr fpcr, %0" : : "r"(mode));
}
#else
#error "Trivet runs on x86-64 and AArch64."
#endif

}  // namespace

int usable_cores() {
  return static_cast<int>(
      std::max<int64_t>(std::min(cores_in_affinity_mask(), cgroup_quota(cores_in)), 1));
}

size_t usable_memory() {
  struct sysinfo system{};
  const bool is_known = sysinfo(&system) == 0;
  return std::min<size_t>(
      cgroup_quota(memory_in),
      is_known ? (system.totalram + system.totalswap) * system.mem_unit : kUnlimited);
}

int process_id() {
  // Each run asks, so it is kept rather than asked of the kernel.
  static int id = [] {
    pthread_atfork(nullptr, nullptr, [] { id = getpid(); });
    return getpid();
  }();
  return id;
}

KernelFloatMode::KernelFloatMode() : saved_(float_mode()) {
  set_float_mode(kKernelMode);
}

KernelFloatMode::~KernelFloatMode() {
  set_float_mode(saved_);
}

}  // namespace trivet

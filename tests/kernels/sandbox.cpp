#include "kernels/sandbox.h"

#include <sys/mman.h>
#include <sys/time.h>

#include <algorithm>
#include <bit>
#include <csetjmp>
#include <csignal>

namespace trivet::test {
namespace {

constexpr std::array kSignals = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGALRM};

// Kernels own nothing, so they can be left at any point.
sigjmp_buf escape;

void set_alarm(suseconds_t microseconds) {
  const itimerval timer{.it_value = {.tv_usec = microseconds}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

// Gives the signal that ended the tasks, or 0.
int run_tasks(const kernels::Command& command, std::span<const uint32_t> tasks,
              const kernels::Environment& environment) {
  if (const int signal = sigsetjmp(escape, 1); signal != 0) {
    set_alarm(0);
    return signal;
  }
  set_alarm(3000);
  for (const uint32_t task : tasks) {
    kernels::run_task(command, task, environment);
  }
  set_alarm(0);
  return 0;
}

}  // namespace

// The sanitisers call these before a report, which the alarm must not cut short.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, misc-use-internal-*)
extern "C" [[gnu::visibility("default")]] void __asan_on_error() {
  set_alarm(0);
}
extern "C" [[gnu::visibility("default")]] void __ubsan_on_report() {
  set_alarm(0);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, misc-use-internal-*)

Sandbox::Region::Region()
    : start_(static_cast<std::byte*>(mmap(nullptr, kBytes + (2 * kGuardBytes), PROT_NONE,
                                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {}

Sandbox::Region::~Region() {
  munmap(start_, kBytes + (2 * kGuardBytes));
}

void Sandbox::Region::fill(Contents contents, bool writable, std::mt19937_64& engine) const {
  const auto word = [&]() -> uint64_t {
    switch (contents) {
      case Contents::bits:  // among them the extremes, which chance would never give
        return engine() % 4 != 0 ? engine() : 0x7fffffff80000000 - (engine() % 2);
      case Contents::floats:
        return (engine() & 0x81ffffff81ffffff) | 0x3e0000003e000000;
      case Contents::small_int32:
        return engine() % 2 == 0 ? 0 : engine() & 0x500000005;
      case Contents::small_int64:
        return engine() % 64 == 0 ? (engine() % 40) - 20 : engine() % 3;
      default:
        return 0;
    }
  };
  std::array<uint64_t, 1024> pattern{};
  std::ranges::generate(pattern, word);
  mprotect(begin(), kBytes, PROT_READ | PROT_WRITE);
  for (std::byte* to = begin(); to < end(); to += sizeof(pattern)) {
    std::ranges::copy(pattern, reinterpret_cast<uint64_t*>(to));
  }
  mprotect(begin(), kBytes, writable ? PROT_READ | PROT_WRITE : PROT_READ);
}

Sandbox::Sandbox(uint64_t seed) : engine_(seed) {
  for (size_t i = 0; i < read_only_.size(); ++i) {
    read_only_[i].fill(static_cast<Contents>(i), false, engine_);
  }
  for (const Region& region : writable_) {
    region.fill(static_cast<Contents>(engine_() % read_only_.size()), true, engine_);
  }
  scratch_.fill(Contents::bits, true, engine_);
  struct sigaction action = {};
  action.sa_handler = [](int signal) { siglongjmp(escape, signal); };
  for (const int signal : kSignals) {
    sigaction(signal, &action, nullptr);
  }
}

Sandbox::~Sandbox() {
  for (const int signal : kSignals) {
    std::signal(signal, SIG_DFL);
  }
}

// Mostly it ends at a guard. Otherwise it starts at one, or is no more aligned than it asks.
std::byte* Sandbox::place(const kernels::Access& access, size_t buffer) {
  const Region& region =
      access.written ? writable_[buffer] : read_only_[engine_() % read_only_.size()];
  switch (engine_() % 8) {
    case 0:
      return region.begin();
    case 1:
      return region.begin() + access.alignment;
    default:
      return region.end() - round_up<int64_t>(access.bytes, access.alignment);
  }
}

Sandbox::Outcome Sandbox::run(const kernels::Command& command, const kernels::MicroKernels& micro) {
  constexpr int64_t kMostBytes = Region::kBytes - 64;
  const kernels::Footprint footprint = kernels::footprint(command);
  std::array<kernels::Access, kernels::kMaxOperands> needs = {};
  for (size_t i = 0; i < needs.size(); ++i) {
    const kernels::Access access = footprint.operands[i];
    if (!std::has_single_bit(access.alignment)) {
      return Outcome::strayed;
    }
    if (command.operands[i].present()) {
      kernels::Access& need = needs[command.operands[i].buffer];
      need = {std::max(need.bytes, access.bytes), need.written || access.written,
              std::max(need.alignment, access.alignment)};
    }
  }
  if (footprint.scratch_floats > kMostBytes / 4 ||
      std::ranges::max(needs, {}, &kernels::Access::bytes).bytes > kMostBytes) {
    return Outcome::too_large;
  }
  std::array<std::byte*, kernels::kMaxOperands> buffers = {};
  for (size_t i = 0; i < buffers.size(); ++i) {
    buffers[i] = place(needs[i], i);
  }

  // Scratch is aligned, so it may end short of the guard. What lies between must stay as it is.
  constexpr std::byte kUntouched{0xa5};
  const int64_t scratch_bytes = 4 * footprint.scratch_floats;
  std::byte* scratch = scratch_.end() - round_up<int64_t>(scratch_bytes, 64);
  const std::span gap(scratch + scratch_bytes, scratch_.end());
  std::ranges::fill(gap, kUntouched);

  const std::array tasks = {command.tasks - 1, static_cast<uint32_t>(engine_() % command.tasks),
                            0U};
  const int signal = run_tasks(command, std::span(tasks).first(std::min(command.tasks, 3U)),
                               {buffers, reinterpret_cast<float*>(scratch), &micro});
  if ((signal != 0 && signal != SIGALRM) || std::ranges::count(gap, kUntouched) < std::ssize(gap)) {
    return Outcome::strayed;
  }
  return signal == 0 ? Outcome::kept_within : Outcome::too_slow;
}

}  // namespace trivet::test

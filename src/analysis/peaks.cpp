// Times the peak loops on a pool of threads like an executor's.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <functional>

#include "backend/reporter.h"
#include "base/allocate.h"
#include "program/program_data.h"
#include "simd/peak_loops.h"
#include "trivet/executor.h"
#include "trivet/profile.h"

namespace trivet {
namespace {

// Whatever else the machine does can only slow a trial down, so the best of many short ones counts.
constexpr int kArithmeticTrials = 40;
constexpr int kMemoryRounds = 2;
constexpr uint32_t kTasksPerThread = 8;
constexpr int64_t kRoundsPerTask = 25'000;  // a tenth of a millisecond or so

// The last cache is seldom more than 64 times a core's second one.
int64_t bytes_beyond_caches(const Target& target) {
  return std::clamp(256 * target.l2_bytes, int64_t{32} << 20, int64_t{256} << 20);
}

class Trials final : public Work {
 public:
  // Does the task of that number, and says how much work that was.
  using Task = std::function<int64_t(uint32_t)>;

  explicit Trials(int threads) : pool_(threads) {}

  uint32_t tasks() const { return kTasksPerThread * pool_.size(); }

  // Work for each second.
  double rate(Task task) {
    task_ = std::move(task);
    done_ = 0;
    const std::array jobs = {Job{.tasks = tasks()}};
    const double seconds = timed([&] { pool_.run(jobs, *this); }).seconds();
    return static_cast<double>(done_) / seconds;
  }

  void run_task(size_t /*job*/, uint32_t task, int /*thread*/) noexcept override {
    done_ += task_(task);
  }

 private:
  ThreadPool pool_;
  Task task_;
  std::atomic<int64_t> done_ = 0;
};

double arithmetic_rate(Trials& trials, int64_t (*multiply)(int64_t)) {
  double best = 0;
  for (int trial = 0; trial < kArithmeticTrials; ++trial) {
    best = std::max(best, trials.rate([&](uint32_t /*task*/) { return multiply(kRoundsPerTask); }));
  }
  return 2 * best;
}

// The trials go round the parts of a buffer, so each has left the caches when its turn comes.
double memory_rate(Trials& trials, const simd::PeakLoops& loops, int64_t bytes) {
  constexpr int kParts = 16;
  const int64_t piece = round_up(bytes / kParts / trials.tasks(), simd::PeakLoops::kReadBytes);
  const int64_t part_bytes = piece * trials.tasks();
  const std::shared_ptr<std::byte> memory = allocate(kParts * part_bytes);
  // Pages that were never written are all one page of zeros.
  std::memset(memory.get(), 1, kParts * part_bytes);
  double best = 0;
  for (int trial = 0; trial < kMemoryRounds * kParts; ++trial) {
    const std::byte* part = memory.get() + (trial % kParts * part_bytes);
    const auto read_piece = [&](uint32_t task) {
      loops.read(part + (task * piece), piece);
      return piece;
    };
    best = std::max(best, trials.rate(read_piece));
  }
  return best;
}

}  // namespace

Peaks measure_peaks(const Program& program, int threads) {
  const Target& target = program.data().target;
  const simd::PeakLoops loops = simd::peak_loops(target.instruction_set);
  Trials trials(Executor(program, {.threads = threads}).threads());
  const bool rounds = target.relaxed && loops.multiply_bf16 != nullptr;
  return {.float_operations = arithmetic_rate(trials, loops.multiply_floats),
          .integer_operations = arithmetic_rate(trials, loops.multiply_integers),
          .memory_bytes = memory_rate(trials, loops, bytes_beyond_caches(target)),
          .bf16_operations = rounds ? arithmetic_rate(trials, loops.multiply_bf16) : 0};
}

}  // namespace trivet

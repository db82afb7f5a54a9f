// Each task runs once, and waits for those before its barrier and for no others.
#include "device/hexagon/workers.h"

#include "device/hexagon/system.h"
#include "hexagon/harness.h"

namespace trivet::testing {
namespace {

using device::hexagon::steady_nanoseconds;
using device::hexagon::Workers;

constexpr int kThreads = 4;
constexpr int kJobs = 24;

// Workers must outlast the tests that start them.
constinit Workers alone;
constinit Workers several;
constinit Workers pair;

uint32_t read(const uint32_t& shared) {
  return __atomic_load_n(&shared, __ATOMIC_SEQ_CST);
}

void pause(int64_t nanoseconds) {
  for (const int64_t end = steady_nanoseconds() + nanoseconds; steady_nanoseconds() < end;) {
  }
}

class Ledger final : public Work {
 public:
  Ledger(Random& random, int threads) : threads_(threads) {
    const int most_tasks = 1 + random.below(8);
    for (Job& job : jobs_) {
      job.tasks = random.below(most_tasks + 1);
      job.barrier = most_tasks == 1 || random.below(2) == 0;
    }
    slow_job_ = random.below(kJobs);
  }

  std::span<const Job> jobs() const { return jobs_; }

  bool has_finished(size_t jobs) const {
    for (size_t job = 0; job < jobs; ++job) {
      if (read(done_[job]) != (1U << jobs_[job].tasks) - 1) {
        return false;
      }
    }
    return true;
  }

  void run_task(size_t job, uint32_t task, int thread) noexcept override {
    expect(thread < threads_ && __atomic_exchange_n(&busy_[thread], 1, __ATOMIC_SEQ_CST) == 0);
    size_t barrier = job;
    while (barrier > 0 && !jobs_[barrier].barrier) {
      --barrier;
    }
    expect(has_finished(barrier), {job, task});
    if (job == slow_job_ && task == 0) {
      pause(1'000'000);  // for the others to fall asleep
    }
    expect((__atomic_fetch_or(&done_[job], 1U << task, __ATOMIC_SEQ_CST) & (1U << task)) == 0);
    __atomic_store_n(&busy_[thread], 0, __ATOMIC_SEQ_CST);
  }

 private:
  int threads_;
  std::array<Job, kJobs> jobs_;
  size_t slow_job_;
  std::array<uint32_t, kJobs> done_ = {};  // a bit for each task
  std::array<uint32_t, kThreads> busy_ = {};
};

void keep_to_barriers() {
  expect(alone.start(1) && several.start(kThreads));
  Random random;
  for (int trial = 0; trial < 600; ++trial) {
    const int threads = trial % 10 == 0 ? 1 : kThreads;
    Ledger ledger(random, threads);
    (threads == 1 ? alone : several).run(ledger.jobs(), ledger);
    expect(ledger.has_finished(kJobs), {trial});
  }
}

// Neither task ends until both have begun.
class Meeting final : public Work {
 public:
  void run_task(size_t /*job*/, uint32_t /*task*/, int /*thread*/) noexcept override {
    __atomic_fetch_add(&arrived_, 1, __ATOMIC_SEQ_CST);
    const int64_t deadline = steady_nanoseconds() + 60'000'000'000;
    while (read(arrived_) < 2) {
      expect(steady_nanoseconds() < deadline);
    }
  }

 private:
  uint32_t arrived_ = 0;
};

void wake_to_overlap_jobs_without_barriers() {
  expect(pair.start(2));
  for (int trial = 0; trial < 3; ++trial) {
    pause(10'000'000);
    Meeting meeting;
    pair.run(std::array{Job{1, true}, Job{1, false}}, meeting);
  }
}

constexpr auto kTests = std::to_array<Test>({
    {"Workers.KeepToBarriers", keep_to_barriers},
    {"Workers.WakeToOverlapJobsWithoutBarriers", wake_to_overlap_jobs_without_barriers},
});

}  // namespace

std::span<const Test> worker_tests() {
  return kTests;
}

}  // namespace trivet::testing

#include "device/hexagon/workers.h"

#include "device/hexagon/system.h"

namespace trivet::device::hexagon {
namespace {

// About as long as it takes to sleep and be woken.
constexpr int kLooksBeforeSleeping = 2000;

template <class T>
T read(const T& shared) {
  return __atomic_load_n(&shared, __ATOMIC_SEQ_CST);
}

// Gives the value before.
template <class T>
T add(T& shared, int amount) {
  return __atomic_fetch_add(&shared, amount, __ATOMIC_SEQ_CST);
}

bool has_tasks_to_share(std::span<const Job> jobs) {
  uint64_t together = 0;
  for (const auto [tasks, barrier] : jobs) {
    together = (barrier ? 0 : together) + tasks;
    if (together > 1) {
      return true;
    }
  }
  return false;
}

}  // namespace

// A sleeper counts itself and then looks, and a notifier changes and then counts. So either the
// sleeper sees the change, or the notifier sees the sleeper.
template <class Condition>
void Signal::wait_until(const Condition& condition) {
  for (int looks = 0; looks < kLooksBeforeSleeping; ++looks) {
    if (condition()) {
      return;
    }
  }
  add(sleepers_, 1);
  for (uint32_t seen = read(changes_); !condition(); seen = read(changes_)) {
    sleep_on(changes_, seen);
  }
  add(sleepers_, -1);
}

void Signal::notify() {
  add(changes_, 1);
  if (read(sleepers_) > 0) {
    wake_all(changes_);
  }
}

bool Workers::start(int threads) {
  for (int thread = 1; thread < threads; ++thread, ++workers_) {
    if (!start_thread([](void* self) { static_cast<Workers*>(self)->serve(); }, this)) {
      return false;
    }
  }
  return true;
}

void Workers::run(std::span<const Job> jobs, Work& work) {
  jobs_ = jobs;
  work_ = &work;
  claimed_ = 0;
  finished_ = 0;
  if (has_tasks_to_share(jobs)) {
    add(busy_workers_, workers_);
    add(runs_, 1);
    begun_.notify();
  }
  take_part(0);
  progress_.wait_until([this] { return read(busy_workers_) == 0; });
}

void Workers::serve() {
  const int thread = add(numbered_, 1) + 1;
  for (uint32_t served = 0;; ++served) {
    begun_.wait_until([&] { return read(runs_) != served; });
    take_part(thread);
    if (add(busy_workers_, -1) == 1) {
      progress_.notify();
    }
  }
}

void Workers::take_part(int thread) {
  uint64_t claim = add(claimed_, 1);
  uint64_t before_job = 0;
  uint64_t before_barrier = 0;
  for (size_t job = 0; job < jobs_.size(); ++job) {
    const auto [tasks, barrier] = jobs_[job];
    before_barrier = barrier ? before_job : before_barrier;
    for (; claim < before_job + tasks; claim = add(claimed_, 1)) {
      // No later task can have run, so the count tells that the earlier ones have.
      progress_.wait_until([&] { return read(finished_) >= before_barrier; });
      work_->run_task(job, static_cast<uint32_t>(claim - before_job), thread);
      add(finished_, 1);
      progress_.notify();
    }
    before_job += tasks;
  }
}

}  // namespace trivet::device::hexagon

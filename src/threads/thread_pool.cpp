#include "threads/thread_pool.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/processor.h"

namespace trivet {
namespace {

// How long an idle worker stays awake: past the gap between two runs in a loop, and well short of
// a video frame.
constexpr std::chrono::microseconds kIdleSpin{400};

// Spins, and soon gives way too, in case the thread that it waits for needs this core.
template <class Done>
void spin_until(const Done& done) {
  constexpr int kSpinsBeforeYielding = 512;
  for (int spins = 0; !done(); spins = std::min(spins + 1, kSpinsBeforeYielding)) {
    if (spins < kSpinsBeforeYielding) {
      relax();
    } else {
      std::this_thread::yield();
    }
  }
}

}  // namespace

ThreadPool::ThreadPool(int threads) : lanes_(threads) {}

ThreadPool::~ThreadPool() {
  forget_inherited_workers();
  stopping_ = true;
  ++generation_;
  generation_.notify_all();
  for (std::thread& worker : workers_) {
    worker.join();
  }
}

void ThreadPool::run(std::span<const Job> jobs, Work& work, const Interruption& interruption) {
  const KernelFloatMode mode;
  if (size() == 1 || std::ranges::all_of(jobs, [](const Job& job) { return job.tasks <= 1; })) {
    for (size_t job = 0; job < jobs.size(); ++job) {
      for (uint32_t task = 0; task < jobs[job].tasks; ++task) {
        interruption.check();
        work.run_task(job, task, 0);
      }
    }
    return interruption.check();  // a task may have given up
  }

  const std::unique_lock turn = interruption.lock(turn_.get());
  start_workers();
  jobs_ = jobs;
  work_ = &work;
  interruption_ = &interruption;
  finished_.store(0, std::memory_order_relaxed);
  for (Lane& lane : lanes_) {
    lane.progress.store(0, std::memory_order_relaxed);
  }
  open_ = true;
  ++generation_;
  generation_.notify_all();

  take_part(0);
  // Every task is now taken, so all are finished once the workers have left.
  open_ = false;
  spin_until([this] { return joined_ == 0; });
  interruption.check();
}

// After a fork, the handles name threads that do not exist here, or even other ones. They can be
// neither joined nor detached, so each is overwritten with an empty one.
void ThreadPool::forget_inherited_workers() {
  if (const int process = process_id(); std::exchange(process_, process) != process) {
    for (std::thread& worker : workers_) {
      std::construct_at(&worker);
    }
    workers_.clear();
    joined_ = 0;
  }
}

void ThreadPool::start_workers() {
  forget_inherited_workers();
  try {
    for (auto thread = static_cast<int>(workers_.size()) + 1; thread < size(); ++thread) {
      workers_.emplace_back([this, thread] { serve(thread); });
    }
  } catch (const std::system_error& error) {
    fail(ErrorCode::limit, "cannot start {} threads: {}", size(), error.what());
  }
}

void ThreadPool::serve(int thread) {
  const KernelFloatMode mode;
  for (uint32_t seen = 0;;) {
    const auto bedtime = std::chrono::steady_clock::now() + kIdleSpin;
    spin_until([&] { return generation_ != seen || std::chrono::steady_clock::now() > bedtime; });
    generation_.wait(seen);
    seen = generation_;
    if (stopping_) {
      return;
    }
    // The caller closes the list and then looks at `joined_`; a worker does the reverse. So either
    // the caller waits for this worker, or the worker stays out.
    ++joined_;
    if (open_) {
      take_part(thread);
    }
    --joined_;
  }
}

void ThreadPool::run_task(size_t job, uint32_t task, int thread) {
  if (!interruption_->is_due()) {
    work_->run_task(job, task, thread);
  }
}

void ThreadPool::take_part(int thread) {
  uint64_t earlier_tasks = 0;
  for (size_t job = 0; job < jobs_.size(); ++job) {
    const auto [tasks, barrier] = jobs_[job];
    if (barrier) {
      // No later task can have run, so the count tells that the earlier ones have.
      spin_until([&] { return finished_.load(std::memory_order_acquire) >= earlier_tasks; });
    }
    uint32_t done = 0;
    if (tasks == 1 && barrier) {
      // A chain of small jobs stays with the caller, rather than hop from cache to cache.
      if (thread == 0) {
        run_task(job, 0, thread);
        done = 1;
      }
    } else {
      for (size_t i = 0; i < lanes_.size(); ++i) {
        done += drain((thread + i) % lanes_.size(), job, thread);
      }
    }
    if (done > 0) {
      finished_.fetch_add(done, std::memory_order_release);
    }
    earlier_tasks += tasks;
  }
}

// Runs what is left of one lane's share of a job, and says how many tasks that was.
uint32_t ThreadPool::drain(size_t lane, size_t job, int thread) {
  const uint64_t tasks = jobs_[job].tasks;
  const uint64_t first = tasks * lane / lanes_.size();
  const uint64_t share = (tasks * (lane + 1) / lanes_.size()) - first;
  const uint64_t start = uint64_t{job} << 32;
  std::atomic<uint64_t>& progress = lanes_[lane].progress;
  uint32_t done = 0;
  for (uint64_t seen = progress.load(std::memory_order_relaxed);;) {
    const uint64_t ticket = std::max(seen, start);  // the lane may still stand at an earlier job
    if (ticket >= start + share) {
      return done;
    }
    if (progress.compare_exchange_weak(seen, ticket + 1, std::memory_order_relaxed)) {
      run_task(job, static_cast<uint32_t>(first + (ticket - start)), thread);
      seen = ticket + 1;
      ++done;
    }
  }
}

}  // namespace trivet

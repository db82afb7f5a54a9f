// Eight threads on two shared Programs, through changing shapes, cancellations, deadlines and
// killed devices. TRIVET_SOAK_RUNS makes it as long as scripts/test-long wants it.
#include <malloc.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <random>
#include <thread>

#include "runtime/models.h"
#include "support/expect.h"
#include "trivet/compile.h"
#include "trivet/executor.h"

namespace trivet::test {
namespace {

constexpr int kThreads = 8;
constexpr int kShapes = 48;  // three times as many as keep their plans
constexpr int kRunsForAKill = 200;
constexpr int kRunsForANewExecutor = 500;

struct Case {
  NamedTensors inputs;
  Tensor expected;
};

std::vector<Case> make_cases() {
  Executor reference(compile(encoder(), {.backends = {"reference"}}));
  std::vector<Case> cases;
  for (int i = 0; i < kShapes; ++i) {
    const NamedTensors inputs = tokens(1 + (i % 3), 1 + (i / 3), i);
    cases.push_back({inputs, reference.run(inputs).front().tensor});
  }
  return cases;
}

// This process has no children but its devices.
std::vector<pid_t> devices() {
  std::vector<pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::string status;
    std::getline(std::ifstream(entry.path() / "stat"), status);
    const size_t parent = status.rfind(')') + std::string_view(") S ").size();
    if (!status.empty() && std::stoi(status.substr(parent)) == getpid()) {
      children.push_back(std::stoi(status));
    }
  }
  return children;
}

struct Usage {
  size_t heap_bytes = mallinfo2().uordblks;  // 0 under a sanitiser, which looks for leaks itself
  size_t resident_bytes = 0;
  ptrdiff_t descriptors = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});

  Usage() {
    std::ifstream("/proc/self/statm") >> resident_bytes >> resident_bytes;
    resident_bytes *= getpagesize();
  }
};

class Soak : public testing::Test {
 protected:
  // Each thread has an executor for each program. All share two more, and half share their workers.
  Soak() {
    for (int i = 0; i < 2 * (kThreads + 1); ++i) {
      executors_.push_back(make_executor(i));
    }
  }

  // Returns once every executor has its device and all its plans, so that usage can be compared.
  void work(int runs) {
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int thread = 0; thread < kThreads; ++thread) {
      threads.emplace_back([=, this] {
        std::mt19937 dice(runs + thread);
        for (int run = 0; run < runs / kThreads && !HasFailure(); ++run) {
          take_turn(thread, dice);
        }
      });
    }
    threads.clear();
    for (size_t index = 0; index < executors_.size(); ++index) {
      for (const Case& each : cases_) {
        check(index, each, [&] { return executors_[index].run(each.inputs); });
      }
    }
  }

  std::atomic<int> right_ = 0;
  std::atomic<int> ended_early_ = 0;
  std::atomic<int> lost_ = 0;

 private:
  static bool is_on_device(size_t index) { return index % 2 == 1; }

  Executor make_executor(size_t index) const {
    return Executor(is_on_device(index) ? on_device_ : on_cpu_,
                    index < kThreads ? ExecutorOptions{.shared_threads = workers_}
                                     : ExecutorOptions{.threads = 2});
  }

  void take_turn(size_t thread, std::mt19937& dice) {
    const bool is_shared = dice() % 4 == 0;
    const size_t index = (2 * (is_shared ? kThreads : thread)) + (dice() % 2);
    Executor& executor = executors_[index];
    const Case& chosen = cases_[dice() % kShapes];
    if (dice() % kRunsForAKill == 0) {
      if (const std::vector<pid_t> living = devices(); !living.empty()) {
        kill(living[dice() % living.size()], SIGKILL);
      }
    }
    const std::chrono::microseconds patience(dice() % 300);
    const auto as_usual = [&] {
      if (!is_shared && dice() % kRunsForANewExecutor == 0) {
        executor = make_executor(index);
      }
      return executor.run(chosen.inputs);
    };
    const auto cancelled = [&] {
      const std::stop_source stop;
      auto future = executor.run_async(chosen.inputs, {.stop = stop.get_token()});
      future.wait_for(patience);
      stop.request_stop();
      return future.get();
    };
    const auto hurried = [&] {
      return executor.run(chosen.inputs, {.deadline = std::chrono::steady_clock::now() + patience});
    };
    switch (dice() % 16) {
      case 0:
        return check(index, chosen, cancelled, ErrorCode::cancelled);
      case 1:
        return check(index, chosen, hurried, ErrorCode::timeout);
      default:
        return check(index, chosen, as_usual);
    }
  }

  void check(size_t index, const Case& chosen, const std::function<NamedTensors()>& run,
             std::optional<ErrorCode> allowed = {}) {
    try {
      EXPECT_TRUE(matches(run().front().tensor, chosen.expected, 1e-4));
      ++right_;
    } catch (const Error& error) {
      const bool is_loss = is_on_device(index) && error.code() == ErrorCode::device_lost;
      EXPECT_TRUE(is_loss || error.code() == allowed) << error.what();
      ++(is_loss ? lost_ : ended_early_);
    }
  }

  std::vector<Case> cases_ = make_cases();
  Program on_cpu_ = compile(encoder());
  Program on_device_ = compile(encoder(), {.backends = {"device", "cpu"}});
  Threads workers_{3};
  std::vector<Executor> executors_;
};

TEST_F(Soak, EveryResultIsRightAndUsageIsFlat) {
  const char* setting = std::getenv("TRIVET_SOAK_RUNS");
  const int runs = setting != nullptr ? std::stoi(setting) : 2'000;
  work(runs / 10);
  const Usage early;
  work(runs);
  const Usage late;
  std::cout << right_ << " right, " << ended_early_ << " ended early, " << lost_
            << " lost with a device. Heap " << early.heap_bytes << " to " << late.heap_bytes
            << " bytes, resident " << early.resident_bytes << " to " << late.resident_bytes
            << ", descriptors " << early.descriptors << " to " << late.descriptors << ".\n";
  EXPECT_GT(ended_early_, 0);
  EXPECT_GT(lost_, 0);
  EXPECT_EQ(late.descriptors, early.descriptors);
  EXPECT_LE(late.heap_bytes, early.heap_bytes + (1 << 20));
}

}  // namespace
}  // namespace trivet::test

// Where a run's time goes, command by command, and what this machine could do at best.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trivet/observer.h"
#include "trivet/program.h"
#include "trivet/tensor.h"

#pragma GCC visibility push(default)
namespace trivet {

// For each second, on all threads together. A multiply-add is two operations.
struct Peaks {
  double float_operations = 0;    // on float32 in registers
  double integer_operations = 0;  // on 8-bit integers in registers, with exact sums
  double memory_bytes = 0;        // read from beyond the caches
  double bf16_operations = 0;     // measured only if the program may have such products
};

// With the program's instruction set, and threads as in ExecutorOptions. It takes some tenths of a
// second, and up to 256 MiB.
Peaks measure_peaks(const Program& program, int threads = 0);

// A command over one run: those of a loop's body count once for each iteration.
struct CommandProfile {
  ObservedNode node;  // on its first shapes
  std::string backend;
  std::string kernel;
  bool remote = false;  // as in ObservedCommand
  double calls = 0;
  double tasks = 0;
  Cost cost;
  // Medians over the runs. Tasks that overlap share that stretch of time equally, so `seconds` adds
  // up, over the commands, to the time in which any thread worked.
  double seconds = 0;
  double thread_seconds = 0;  // the sum of its tasks' own times

  double operations_per_second() const;
  double bytes_per_second() const;
  // Of the peak for its type of arithmetic.
  double arithmetic_share(const Peaks& peaks) const;
  // Above 1 where the caches serve it.
  double memory_share(const Peaks& peaks) const;
};

struct TracedTask {
  size_t command = 0;  // its place in Profile::commands
  int thread = 0;
  double start = 0;  // in seconds from the start of the run
  double seconds = 0;
};

struct Profile {
  int threads = 0;
  size_t runs = 0;
  double run_seconds = 0;                // the median of as many runs with no observer
  std::vector<CommandProfile> commands;  // in the order in which they first ran
  std::vector<TracedTask> trace;         // of the fastest observed run
};

struct ProfileOptions {
  std::string entry_point = {};  // if not the default one
  int threads = 0;               // as in ExecutorOptions
  size_t runs = 0;               // 0 means as many as fit in a second, from 5 to 1,000
  std::function<void(size_t done, size_t total)> progress = {};  // called between runs
};

// Over warm runs, in executors of its own.
Profile profile(const Program& program, const NamedTensors& inputs,
                const ProfileOptions& options = {});

}  // namespace trivet
#pragma GCC visibility pop

// Watching an executor work. Give one to ExecutorOptions; without one, a run reads no clock and
// keeps no record.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "trivet/dim.h"

#pragma GCC visibility push(default)
namespace trivet {

struct Interval {
  using Clock = std::chrono::steady_clock;

  Clock::time_point start;
  Clock::time_point end;

  double seconds() const { return std::chrono::duration<double>(end - start).count(); }
};

// A node of the optimised graph, on the shapes of one run.
struct ObservedNode {
  const void* identity = nullptr;  // the same in every run of the Program, and no other node's
  std::string name;
  const char* op = "";
  std::vector<std::string> sources;  // the model's nodes that it stands for
  std::vector<ValueType> operands;   // those that are present
  std::vector<ValueType> results;
  std::optional<size_t> place = {};  // in Program::placement, unless the executor itself runs it
  std::vector<size_t> joined = {};   // the places of earlier nodes whose work its commands also do
  int64_t live_bytes = 0;            // in the arenas, the host's and its device's, while it runs
};

// What a command has to do, however its kernel goes about it.
struct Cost {
  double multiply_adds = 0;  // in products and convolutions; 0 on `reference`, which counts none
  DataType arithmetic = DataType::f32;  // the type of their factors
  double bytes = 0;                     // read or written, each counted once
};

struct ObservedTask {
  int thread = 0;  // on the host, 0 is the one that called `run`
  Interval time;
};

// A node runs as any number of commands, and a command as one task or more. The tasks of commands
// that do not depend on each other may overlap.
struct ObservedCommand {
  const ObservedNode* node = nullptr;
  uint32_t index = 0;        // among the node's commands
  const char* backend = "";  // these names, like the operator's, are never freed
  const char* kernel = "";
  Cost cost;
  std::span<const ObservedTask> tasks;
  bool remote = false;  // whether their threads are a device's
};

// Calls come from within `run`, on its thread, and after the work that they tell of. What they are
// given lasts only for the call. They must not use the executor, and what they throw fails the run.
class Observer {
 public:
  virtual ~Observer() = default;

  // In the order of their lists, even where backends overlap. A loop's body reports its commands in
  // every iteration.
  virtual void on_command(const ObservedCommand& command) = 0;

  // A plan was made, for shapes that had none.
  virtual void on_bind(const Interval& /*time*/) {}
};

}  // namespace trivet
#pragma GCC visibility pop

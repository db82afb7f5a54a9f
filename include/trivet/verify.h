// Finds where a compiled model goes wrong, by comparing each of its commands with `reference`.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trivet/graph.h"
#include "trivet/program.h"
#include "trivet/tensor.h"

#pragma GCC visibility push(default)
namespace trivet {

// An error is max|a - b| / max|b|, of the worst result. It is infinite where shapes differ, or
// where NaNs and infinities do not coincide.

// The work of one node, or of several that their backend runs as one.
struct CheckedCommand {
  std::string node;
  std::string op;                    // such as "Conv", or "Conv+Conv" for several
  std::vector<std::string> sources;  // the model's nodes that it stands for
  std::vector<size_t> places;        // in Program::placement
  std::string backend;               // empty for a Loop, whose body's nodes have their own
  double own_error = 0;              // on the reference's operands
  double accumulated_error = 0;      // on the program's
  double tolerance = 0;              // of its own error
  std::string failure = {};          // what it threw, if it did

  bool faulty() const { return !(own_error <= tolerance); }
};

struct CheckedOutput {
  std::string name;
  double error = 0;  // of the program as it really runs
  // Where there is an expected tensor: the program's error against that, and the reference's.
  std::optional<double> error_from_expected = {};
  std::optional<double> reference_from_expected = {};
};

// The first command whose results hold such a number.
struct NonFinite {
  size_t command = 0;
  bool in_reference_too = false;  // then the model or its inputs are the cause
};

// A faulty command alone.
struct Reproducer {
  Program program;
  NamedTensors inputs;
  NamedTensors expected;
};

struct Verification {
  std::vector<CheckedCommand> commands;  // in the graph's order; of an If, the branch that ran
  std::vector<CheckedOutput> outputs;
  std::string fault;                   // one line on the first that was found; empty if none was
  std::optional<size_t> first_faulty;  // among the commands, if the fault lies in one
  std::optional<NonFinite> first_nan;
  std::optional<NonFinite> first_infinity;
  std::optional<Reproducer> reproducer;  // of the first faulty command, unless it has sequences
};

struct VerifyOptions {
  // The graph that the entry point was compiled from. With it, the compiler's passes are checked
  // too. Without, the reference is the graph that the Program stores.
  const Graph* source = nullptr;
  std::string entry_point = {};  // if not the default one
  int threads = 0;               // as in ExecutorOptions
  // Some outputs of another runtime, on the same inputs.
  NamedTensors expected = {};
  // For those, and for each command's floats. By default 1e-4, or 2e-2 where precision is relaxed.
  std::optional<double> tolerance = {};
  std::function<void(size_t done, size_t total)> progress = {};
};

// Inputs that are missing are made up, as Measuring says. It throws only if the reference cannot
// run.
Verification verify(const Program& program, const NamedTensors& inputs = {},
                    const VerifyOptions& options = {});

}  // namespace trivet
#pragma GCC visibility pop

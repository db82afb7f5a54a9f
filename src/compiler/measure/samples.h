// The inputs on which a model is measured, and its runs on them.
#pragma once

#include <functional>
#include <vector>

#include "trivet/compile.h"
#include "trivet/executor.h"

namespace trivet {

// For a free size that nothing settles.
constexpr int64_t assumed_size(size_t axis) {
  return axis == 0 ? 1 : 128;
}

// Floats and bytes at random, and wider integers and booleans as ones, which are valid as token
// ids, masks and indices alike.
Tensor made_up_tensor(DataType dtype, Shape shape);

// Those that are given, which must fit the entry point, and made-up ones for the rest that it
// needs.
NamedTensors complete_inputs(const Program& program, size_t entry_point, const NamedTensors& given);

// They serve every Program that is made of the same graphs.
class Samples {
 public:
  Samples(const Program& program, const NamedTensors& given);

  // In a new executor, runs every entry point once to warm it up, and then a few times more. Each
  // of those rounds starts from the initial state, and is passed to `on_round` to be run.
  using Round = std::function<void()>;
  void run(const Program& program, const ExecutorOptions& options,
           const std::function<void(const Round&)>& on_round) const;

  // Of the fastest round.
  double seconds(const Program& program, const ExecutorOptions& options) const;

 private:
  std::vector<NamedTensors> inputs_;  // for each entry point
};

}  // namespace trivet

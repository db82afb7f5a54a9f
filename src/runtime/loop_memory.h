// What a Loop keeps from one run to the next, so that a warm run allocates nothing.
#pragma once

#include <vector>

#include "runtime/tensor_pool.h"
#include "trivet/dim.h"

namespace trivet {

// One of a loop's stacked outputs, as it grows.
class Stack {
 public:
  void push(const Tensor& slice);
  void clear();
  size_t bytes() const { return bytes_.size(); }

  // With no slices to go by, the sizes are those that `type` knows, and 0 for the rest.
  void write(const ValueType& type, TensorPool& pool, Tensor& stacked);

 private:
  int64_t count_ = 0;
  Shape shape_;
  std::vector<std::byte> bytes_;
};

struct LoopMemory {
  Tensor iteration;
  Tensor condition;
  std::vector<Stack> stacks;
};

}  // namespace trivet

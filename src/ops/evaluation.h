// What an operator's loop works with. Except for dynamic operators and Require, a loop is called
// only when some output has elements.
#pragma once

#include <span>
#include <vector>

#include "base/elements.h"
#include "ops/op_kind.h"

namespace trivet {

class Evaluation {
 public:
  Evaluation(std::span<const Datum* const> inputs, std::span<Datum* const> outputs,
             uint64_t repetition)
      : inputs_(inputs), outputs_(outputs), repetition_(repetition) {}

  size_t count() const { return inputs_.size(); }
  bool has(size_t i) const { return i < count() && inputs_[i] != nullptr; }

  const Tensor& input(size_t i) const { return inputs_[i]->tensor; }
  const Tensor* optional(size_t i) const { return has(i) ? &input(i) : nullptr; }
  const Shape& shape(size_t i) const { return input(i).shape(); }
  const Sequence& sequence(size_t i) const { return inputs_[i]->sequence; }

  // All the elements of an operand: none, if it is absent.
  template <WideType T>
  std::vector<T> read(size_t i) const {
    return has(i) ? read_elements<T>(input(i)) : std::vector<T>();
  }

  // The element of a scalar operand.
  template <WideType T>
  T scalar(size_t i, T if_absent = 0) const {
    return has(i) ? read<T>(i).front() : if_absent;
  }

  size_t output_count() const { return outputs_.size(); }
  Tensor& output(size_t i = 0) const { return outputs_[i]->tensor; }
  Sequence& output_sequence() const { return outputs_[0]->sequence; }

  template <WideType T>
  void write(const std::vector<T>& values, size_t i = 0) const {
    write_elements(values, output(i));
  }

  uint64_t repetition() const { return repetition_; }

 private:
  std::span<const Datum* const> inputs_;
  std::span<Datum* const> outputs_;
  uint64_t repetition_;
};

}  // namespace trivet

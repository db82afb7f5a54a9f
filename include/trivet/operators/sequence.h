// Operators on lists of tensors of one data type. A position is an int32 or int64 scalar, and a
// negative one counts from the end. A tensor is copied as it enters a sequence, and then shared.
#pragma once

#include <cstdint>

#include "trivet/data_type.h"
#include "trivet/op.h"

#pragma GCC visibility push(default)
namespace trivet::op {

// (x...) -> a sequence, which may be empty.
struct MakeSequence {
  static const OpKind kind;
  DataType dtype = DataType::f32;
};

// (sequence, x, [position: the end])
struct SequenceInsert {
  static const OpKind kind;
};

// (sequence, [position: the last])
struct SequenceErase {
  static const OpKind kind;
};

// (sequence, position) -> a tensor.
struct SequenceAt {
  static const OpKind kind;
};

// (sequence) -> int64 []
struct SequenceLength {
  static const OpKind kind;
};

// (x, [lengths]). `lengths` lists those of the parts, or is a scalar that all but the last have.
// Without it, each part has length 1.
struct SplitToSequence {
  static const OpKind kind;
  int64_t axis = 0;
  bool keep_axes = true;  // without `lengths`, false drops the axis
};

// (sequence), which must not be empty -> its tensors, joined.
struct ConcatSequence {
  static const OpKind kind;
  int64_t axis = 0;
  bool new_axis = false;  // stacks them, and `axis` counts in the result's rank
};

}  // namespace trivet::op
#pragma GCC visibility pop

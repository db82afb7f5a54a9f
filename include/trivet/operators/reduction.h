// Operators that combine or normalise the elements along axes.
#pragma once

#include <cstdint>

#include "trivet/functions.h"
#include "trivet/op.h"

#pragma GCC visibility push(default)
namespace trivet::op {

// (x, [axes]). Absent axes mean all of them; so does an empty list, unless `empty_is_none`.
struct Reduce {
  static const OpKind kind;
  Reduction reduction = Reduction::sum;
  bool keep_axes = true;
  bool empty_is_none = false;
};

// (x) -> int64 index of the largest or smallest element.
struct ArgExtreme {
  static const OpKind kind;
  int64_t axis = 0;
  bool largest = true;
  bool keep_axes = true;
  bool last_of_equals = false;
};

// (x, axis): running sums or products.
struct Accumulate {
  static const OpKind kind;
  Reduction reduction = Reduction::sum;
  bool exclusive = false;
  bool reverse = false;
};

// (x, k) -> (values, int64 indices), sorted, with equal values in order of index.
struct TopK {
  static const OpKind kind;
  int64_t axis = -1;
  bool largest = true;
};

// (x)
struct Softmax {
  static const OpKind kind;
  int64_t axis = -1;
  bool logarithm = false;
};

// (x, [scale], [bias]): normalises over the axes from `axis` on. Scale and bias broadcast to x.
struct LayerNorm {
  static const OpKind kind;
  int64_t axis = -1;
  float epsilon = 1e-5F;
  bool centred = true;  // false gives RMS normalisation: the mean is left in
};

// (x [batch, spatial..., channels], [scale [channels]], [bias [channels]]): normalises over space
// and each group of neighbouring channels.
struct GroupNorm {
  static const OpKind kind;
  int64_t groups = 0;  // 0 gives instance normalisation: one group for each channel
  float epsilon = 1e-5F;
  Activation activation = {};
};

}  // namespace trivet::op
#pragma GCC visibility pop

// Operators whose results are as long as the data makes them.
#pragma once

#include <cstdint>
#include <optional>

#include "trivet/op.h"

#pragma GCC visibility push(default)
namespace trivet::op {

// (x) -> int64 [rank, count]: the coordinates of the elements that are not zero, in order.
struct NonZero {
  static const OpKind kind;
};

// (boxes [batch, boxes, 4], scores [batch, classes, boxes], [most for each class: 0],
//  [overlap threshold: 0], [score threshold]) -> int64 [count, 3]: batch, class and box, with each
// class's best first. A box is kept if its score is above the score threshold, and its intersection
// over union with no box kept before it is above the overlap threshold.
struct NonMaxSuppression {
  static const OpKind kind;
  bool centred = false;  // a box is its centre and its sizes, not two opposite corners
};

// (x) -> (the distinct slices along the axis, and in int64: where each first appears, which of
// them each of x's slices is, and how often each appears). All NaNs are one value.
struct Unique {
  static const OpKind kind;
  std::optional<int64_t> axis = std::nullopt;  // without one, x is flattened
  bool sorted = true;                          // or else in the order of first appearance
};

}  // namespace trivet::op
#pragma GCC visibility pop

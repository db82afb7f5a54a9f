// Operators that read a shape, or give the same elements another. Lists of axes and sizes are
// int32 or int64 operands, and a negative axis counts from the end, here as everywhere.
#pragma once

#include <cstdint>
#include <limits>

#include "trivet/op.h"

#pragma GCC visibility push(default)
namespace trivet::op {

// (x) -> int64 sizes of the axes from `start` up to `end`, both clamped to the rank.
struct ShapeOf {
  static const OpKind kind;
  int64_t start = 0;
  int64_t end = std::numeric_limits<int64_t>::max();
};

// (x)
struct Identity {
  static const OpKind kind;
};

// (x, sizes). One size may be -1, for whatever is left.
struct Reshape {
  static const OpKind kind;
  bool zero_copies_size = false;  // a size of 0 stands for x's size on that axis
};

// (x, [axes]). Without axes, it drops every axis of size 1.
struct Squeeze {
  static const OpKind kind;
};

// (x, axes), which count in the result's rank.
struct Unsqueeze {
  static const OpKind kind;
};

// (x) -> a matrix: the axes before `axis` by the rest.
struct Flatten {
  static const OpKind kind;
  int64_t axis = 1;
};

// (start, limit, step): scalars of one type.
struct Range {
  static const OpKind kind;
};

}  // namespace trivet::op
#pragma GCC visibility pop

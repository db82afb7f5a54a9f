// Operators that read or write at int32 or int64 indices. A negative index counts from the end,
// and one out of range is an error at run.
#pragma once

#include <cstdint>
#include <optional>

#include "trivet/functions.h"
#include "trivet/op.h"

#pragma GCC visibility push(default)
namespace trivet::op {

// (x, indices): the indices' axes take the place of `axis`.
struct Gather {
  static const OpKind kind;
  int64_t axis = 0;
};

// (x, indices) of one rank -> the indices' shape.
struct GatherElements {
  static const OpKind kind;
  int64_t axis = 0;
};

// (x, indices), whose last axis holds coordinates in x after the shared batch axes.
struct GatherNd {
  static const OpKind kind;
  int64_t batch_axes = 0;
};

// (x, indices, updates). Updates land in order, replacing what is there or combining with it.
struct ScatterElements {
  static const OpKind kind;
  int64_t axis = 0;
  std::optional<BinaryFunction> combine = std::nullopt;
};

// (x, indices, updates), likewise. Without `combine`, it updates a state in place if nothing else
// reads that.
struct ScatterNd {
  static const OpKind kind;
  std::optional<BinaryFunction> combine = std::nullopt;
};

}  // namespace trivet::op
#pragma GCC visibility pop

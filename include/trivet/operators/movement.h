// Operators that move elements of any type by a pattern that shapes alone decide.
#pragma once

#include <cstdint>
#include <vector>

#include "trivet/op.h"

#pragma GCC visibility push(default)
namespace trivet::op {

// (x). The result's axis i is x's `axes[i]`; no axes means all of them, reversed.
struct Transpose {
  static const OpKind kind;
  std::vector<int64_t> axes;
};

// (x...)
struct Concat {
  static const OpKind kind;
  int64_t axis = 0;
};

// (x, starts, ends, [axes], [steps]). Negative bounds count from the end, and all are clamped.
struct Slice {
  static const OpKind kind;
};

// (x) -> `shape`, read from the list of x's elements: from `offset` on, and `strides` apart along
// each axis. It takes no work where those elements are neighbours, in order.
struct Strided {
  static const OpKind kind;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;  // none is negative
  int64_t offset = 0;
};

// (x, sizes): x broadcast with that shape.
struct Expand {
  static const OpKind kind;
};

// (x, repeats)
struct Tile {
  static const OpKind kind;
};

enum class PadMode : uint8_t { constant, reflect, edge, wrap };

// (x, pads, [value], [axes]). `pads` lists the beginnings, then the ends; a negative one crops.
struct Pad {
  static const OpKind kind;
  PadMode mode = PadMode::constant;
};

}  // namespace trivet::op
#pragma GCC visibility pop

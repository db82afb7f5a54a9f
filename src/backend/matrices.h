// How backends see the operands of products and of attention.
#pragma once

#include <utility>

#include "ops/geometry.h"
#include "trivet/operators/linear.h"

namespace trivet {

// An operand of a product, as a batch of matrices.
struct Matrices {
  Shape batch;
  int64_t free = 1;  // the size that is not summed over
  int64_t depth = 0;
  bool depth_last = true;

  Matrices(const Shape& shape, bool depth_is_last) : depth(shape.back()) {
    if (shape.size() > 1) {
      batch.assign(shape.begin(), shape.end() - 2);
      depth_last = depth_is_last;
      free = shape[shape.size() - (depth_last ? 2 : 1)];
      depth = shape[shape.size() - (depth_last ? 1 : 2)];
    }
  }

  // From one matrix of `size` to the next, broadcast to `rank` axes.
  Shape strides(size_t rank, int64_t size) const {
    Shape result = broadcast_strides(batch, rank);
    for (int64_t& stride : result) {
      stride *= size;
    }
    return result;
  }

  // Of a product's batch, takes out the inner axes over which these stay the same, since those only
  // make the other operand taller. Gives their product.
  int64_t take_shared_axes(Shape& whole) const {
    const Shape steps = broadcast_strides(batch, whole.size());
    int64_t count = 1;
    for (size_t axis = whole.size(); axis > 0 && steps[axis - 1] == 0; --axis) {
      count *= std::exchange(whole[axis - 1], 1);
    }
    return count;
  }
};

// Sizes and strides in the order [batch, heads, positions, depth], whatever the layout.
struct Heads {
  Shape sizes;
  Shape strides;

  Heads(const Shape& shape, op::HeadLayout layout) : sizes(shape), strides(strides_of(shape)) {
    if (layout == op::HeadLayout::positions_first) {
      std::swap(sizes[1], sizes[2]);
      std::swap(strides[1], strides[2]);
    }
  }

  // Strides over [batch, groups, heads of a group], where `shared` heads are one for each group.
  Shape grouped(int64_t group_size, bool shared) const {
    const int64_t head = sizes[1] == 1 ? 0 : strides[1];
    return {sizes[0] == 1 ? 0 : strides[0], shared ? head : head * group_size, shared ? 0 : head};
  }
};

}  // namespace trivet

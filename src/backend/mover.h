// A Site whose backend can copy elements between strided views, and what follows from that alone.
#pragma once

#include <array>
#include <vector>

#include "backend/binding.h"
#include "kernels/walk.h"

namespace trivet {

// Elements at a location, `strides` apart along each axis of some shape.
struct View {
  Location location;
  Shape strides;
};

// A dense array that a chain of commands is working on.
struct Array {
  Location location;
  Shape shape;
};

// Makes one axis of an array anew: as a gather, or with `weights` as a blend of several slices.
struct AxisPass {
  size_t axis;
  int64_t size;
  std::vector<int64_t> indices;
  std::vector<double> weights = {};
};

class Mover : public Site {
 public:
  using Site::Site;
  Mover(const Mover&) = default;
  virtual ~Mover() = default;

  // Copies the elements of `shape` from one view to another.
  virtual void copy(const Shape& shape, DataType dtype, View from, const View& to) = 0;

  // x and y have the result's type.
  virtual void run_pass(const AxisPass& pass, const Array& x, Location y) = 0;

  Location temporary(const Shape& shape, DataType dtype = DataType::f32);

  // The operand, broadcast to `rank` axes.
  View broadcast(size_t operand, size_t rank);

  // The operand's elements, repeated to fill `shape` if need be. Absent if the operand is.
  Location expanded(size_t operand, const Shape& shape);

  // The first operand as [outer, count, inner], where the middle axis joins the `reduced` ones.
  Array gather_axes(const std::vector<bool>& reduced);

  // Whether the operand is absent, or has the first one's axes from `axis` on and no others.
  bool is_one_row(size_t operand, size_t axis) const;
};

View dense(Location location, const Shape& shape);

// The product of the sizes from axis `first` up to `last`.
int64_t product(const Shape& shape, size_t first, size_t last);

[[noreturn]] void fail_too_many_axes(const Shape& shape);

// The loops that visit `shape` in order, with as many axes merged as every operand's strides allow.
template <size_t kOperands>
kernels::Walk<kOperands> make_walk(const Shape& shape,
                                   const std::array<const Shape*, kOperands>& strides) {
  kernels::Walk<kOperands> walk;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) {
      continue;
    }
    typename kernels::Walk<kOperands>::Loop loop{.count = shape[axis]};
    auto& inner = walk.loops[std::max(walk.depth - 1, 0)];
    bool continues = walk.depth > 0;
    for (size_t operand = 0; operand < kOperands; ++operand) {
      loop.strides[operand] = (*strides[operand])[axis];
      continues = continues && loop.strides[operand] == inner.count * inner.strides[operand];
    }
    if (continues) {
      inner.count *= loop.count;
    } else if (walk.depth == kernels::kMaxAxes) {
      fail_too_many_axes(shape);
    } else {
      walk.loops[walk.depth++] = loop;
    }
  }
  return walk;
}

}  // namespace trivet

// Axes and strides. The geometry of each operator is beside its rule, in families/.
#include "ops/geometry.h"

#include <algorithm>
#include <numeric>

#include "base/elements.h"
#include "base/limits.h"
#include "ops/require.h"

namespace trivet {

size_t normalize_axis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  require(axis >= -count && axis < count, "axis {} is out of range for {} axes", axis, rank);
  return axis < 0 ? axis + count : axis;
}

std::vector<size_t> normalize_axes(const std::vector<int64_t>& axes, size_t rank) {
  expect_within(Limit::rank, axes.size(), "a list");
  std::vector<size_t> normalized;
  normalized.reserve(axes.size());
  for (const int64_t given : axes) {
    const size_t axis = normalize_axis(given, rank);
    require(std::ranges::count(normalized, axis) == 0, "axis {} is listed twice", axis);
    normalized.push_back(axis);
  }
  return normalized;
}

std::vector<size_t> all_axes(size_t rank) {
  std::vector<size_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

std::vector<size_t> listed_axes(const Tensor* axes, size_t rank) {
  return axes != nullptr ? normalize_axes(read_elements<int64_t>(*axes), rank) : all_axes(rank);
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) {
    strides[axis - 1] = strides[axis] * shape[axis];
  }
  return strides;
}

Shape broadcast_strides(const Shape& shape, size_t rank) {
  Shape strides(rank, 0);
  int64_t stride = 1;
  for (size_t from_end = 1; from_end <= shape.size(); ++from_end) {
    const int64_t size = shape[shape.size() - from_end];
    strides[rank - from_end] = size == 1 ? 0 : stride;
    stride *= size;
  }
  return strides;
}

}  // namespace trivet

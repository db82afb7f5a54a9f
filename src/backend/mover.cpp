#include "backend/mover.h"

#include <algorithm>

#include "base/checked.h"
#include "ops/geometry.h"
#include "ops/op_kind.h"

namespace trivet {

Location Mover::temporary(const Shape& shape, DataType dtype) {
  return Site::temporary(checked_multiply(element_count(shape), size_of(dtype)));
}

View Mover::broadcast(size_t operand, size_t rank) {
  return {input(operand), broadcast_strides(this->operand(operand).shape, rank)};
}

Location Mover::expanded(size_t operand, const Shape& shape) {
  if (!has(operand) || this->operand(operand).size == element_count(shape)) {
    return input(operand);
  }
  if (const Tensor* elements = known(operand)) {
    const Tensor sizes = Tensor::from({std::ssize(shape)}, shape);
    return attach(compute(op::Expand{}, std::array{elements, &sizes})[0]);
  }
  const DataType dtype = this->operand(operand).dtype;
  const Location copied = temporary(shape, dtype);
  copy(shape, dtype, broadcast(operand, shape.size()), dense(copied, shape));
  return copied;
}

Array Mover::gather_axes(const std::vector<bool>& reduced) {
  const BoundValue& x = operand(0);
  // The reduced axes gather where the last of them is.
  const auto inner = std::ranges::find(reduced.rbegin(), reduced.rend(), true) - reduced.rbegin();
  const auto outer = std::ranges::count(reduced, false) - inner;
  std::vector<size_t> order = all_axes(x.shape.size());
  std::ranges::sort(order.begin(), order.end() - inner, {},
                    [&](size_t axis) { return std::pair(reduced[axis], axis); });
  const Shape source_strides = strides_of(x.shape);
  Shape shape;
  Shape strides;
  for (const size_t axis : order) {
    shape.push_back(x.shape[axis]);
    strides.push_back(source_strides[axis]);
  }
  Location gathered = input(0);
  if (make_walk<1>(shape, {&strides}).depth > 1) {
    gathered = temporary(shape, x.dtype);
    copy(shape, x.dtype, {input(0), strides}, dense(gathered, shape));
  }
  const size_t last = shape.size() - inner;
  return {
      gathered,
      {product(shape, 0, outer), product(shape, outer, last), product(shape, last, shape.size())}};
}

bool Mover::is_one_row(size_t operand, size_t axis) const {
  if (!has(operand)) {
    return true;
  }
  const Shape& data = this->operand(0).shape;
  const BoundValue& row = this->operand(operand);
  const size_t leading = row.shape.size() - std::min(row.shape.size(), data.size() - axis);
  return row.size == product(data, axis, data.size()) && product(row.shape, 0, leading) == 1;
}

View dense(Location location, const Shape& shape) {
  return {location, strides_of(shape)};
}

int64_t product(const Shape& shape, size_t first, size_t last) {
  return element_count(std::span(shape).subspan(first, last - first));
}

void fail_too_many_axes(const Shape& shape) {
  fail(ErrorCode::limit,
       "the shape {} needs more than {} nested loops, which only the reference backend runs",
       to_string(shape), kernels::kMaxAxes);
}

}  // namespace trivet

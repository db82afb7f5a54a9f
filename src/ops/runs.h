// Walking tensors a run at a time: the loops' way to broadcast, transpose and follow an axis with
// no arithmetic on coordinates for each element, and no wide copy of a whole tensor.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/elements.h"

namespace trivet {

// The elements at first, first + step, and so on.
struct Run {
  int64_t first = 0;
  int64_t step = 1;

  int64_t operator[](int64_t i) const { return first + (i * step); }
};

// Resizes `values` to `count`, and converts as op::Cast does.
template <WideType T>
void read_run(const Tensor& tensor, Run run, int64_t count, std::vector<T>& values);

template <WideType T>
void write_run(const std::vector<T>& values, Tensor& tensor, Run run);

using RunVisitor = std::function<void(std::span<const Run> runs, int64_t count)>;

// Covers `shape` in row-major order, in pieces that fit the cache. `visit` gets a run for each
// list of strides.
void for_each_run(const Shape& shape, const std::vector<Shape>& strides, const RunVisitor& visit);

// The runs along one axis, in the row-major order of the other axes.
struct Lanes {
  Lanes(const Shape& shape, size_t axis);

  int64_t count() const { return outer * inner; }
  Run operator[](int64_t lane) const {
    return {.first = (lane / inner * length * inner) + (lane % inner), .step = inner};
  }

  int64_t outer;  // the product of the sizes before the axis
  int64_t length;
  int64_t inner;  // and of those after it
};

// Where the elements of some shape lie in a tensor.
struct StridedPart {
  int64_t first = 0;
  Shape strides;
};

// Between tensors of one type.
void copy_view(const Shape& shape, const Tensor& from, const StridedPart& source, Tensor& to,
               const StridedPart& destination);

// Fills `result` with x's axes in this order.
void permute(const Tensor& x, const std::vector<size_t>& axes, Tensor& result);
Tensor permuted(const Tensor& x, const std::vector<size_t>& axes);

// Fills `result` with the slices of x at these indices along an axis. An index of -1 stands for
// copies of the element `filler`, or for zeros if that is null.
void take(const Tensor& x, size_t axis, const std::vector<int64_t>& indices, Tensor& result,
          const Tensor* filler = nullptr);

// Fills `result` with the parts, one after another along an axis.
void join(std::span<const Tensor> parts, size_t axis, Tensor& result);

}  // namespace trivet

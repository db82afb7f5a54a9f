// Slice, and where its bounds fall.
#include <algorithm>
#include <limits>

#include "ops/define.h"
#include "ops/geometry.h"
#include "ops/runs.h"
#include "trivet/operators/movement.h"

namespace trivet {
namespace {

// Exporters write "to the end" as the largest int32 or int64. No symbol is taken to reach that.
constexpr int64_t kBeyondAnyAxis = std::numeric_limits<int32_t>::max();

// A bound as a position from `low` to `high`, which lie within one of the ends of the axis.
Dim position(const Dim& bound, const Dim& size, int64_t low, const Dim& high) {
  if (!size.is_known() && bound.is_known()) {
    if (bound.value() >= kBeyondAnyAxis) {
      return high;
    }
    if (bound.value() <= -kBeyondAnyAxis) {
      return low;
    }
  }
  if (bound == 0 && high == size) {
    return 0;
  }
  if (bound == size || (bound == -1 && high != size)) {
    return high;
  }
  if (bound.is_provably_nonnegative()) {
    return min(bound, high);
  }
  return is_below(bound, 0) ? max(bound + size, low) : Dim::unknown();
}

struct Extent {
  Dim start;
  Dim count;
};

Extent extent_of(const Dim& size, const Dim& start, const Dim& end, int64_t step) {
  require(step != 0, "a step is 0");
  if (size == 0) {
    return {};
  }
  const bool rising = step > 0;
  const Dim high = rising ? size : size - 1;
  const Dim first = position(start, size, 0, high);
  const Dim last = position(end, size, rising ? 0 : -1, high);
  Dim distance = rising ? last - first : first - last;
  if (distance != size) {
    distance = max(distance, 0);
  }
  const int64_t stride = step == std::numeric_limits<int64_t>::min() ? -(step + 1) : std::abs(step);
  return {.start = first, .count = divide_up(distance, stride)};
}

// Absent where they are not known.
std::optional<std::vector<size_t>> sliced_axes(const Inference& in, size_t rank) {
  if (in.has(3)) {
    return in.axes(3, rank);
  }
  const std::optional<Dims> starts = in.list(1);
  require(!starts || starts->size() <= rank, "there are more starts than axes");
  return starts ? std::optional(all_axes(starts->size())) : std::nullopt;
}

void infer(const op::Slice& /*slice*/, Inference& in) {
  in.expect_operands(3, 2);
  for (size_t i = 1; i < in.count(); ++i) {
    if (in.has(i)) {
      in.dtype(i, Types::indices);
    }
  }
  std::optional<Dims> result = in.shape(0);
  if (const auto axes = result ? sliced_axes(in, result->size()) : std::nullopt) {
    const Dims starts = in.list(1, axes->size());
    const Dims ends = in.list(2, axes->size());
    const Dims steps = in.has(4) ? in.list(4, axes->size()) : Dims(axes->size(), 1);
    for (size_t i = 0; i < axes->size(); ++i) {
      Dim& size = (*result)[(*axes)[i]];
      size = steps[i].is_known() ? extent_of(size, starts[i], ends[i], steps[i].value()).count
                                 : Dim::unknown();
    }
  } else if (result) {
    result = unknown_dims(result->size());
  }
  in.output(in.dtype(0), std::move(result));
}

void evaluate(const op::Slice& /*slice*/, Evaluation& run) {
  const Shape& x = run.shape(0);
  const auto axes = slice_axes(x, run.input(1), run.input(2), run.optional(3), run.optional(4));
  StridedPart source{.strides = strides_of(x)};
  for (size_t axis = 0; axis < x.size(); ++axis) {
    source.first += axes[axis].start * source.strides[axis];
    source.strides[axis] *= axes[axis].step;
  }
  const Shape& shape = run.output().shape();
  copy_view(shape, run.input(0), source, run.output(), {.strides = strides_of(shape)});
}

}  // namespace

std::vector<SliceAxis> slice_axes(const Shape& x, const Tensor& starts, const Tensor& ends,
                                  const Tensor* axes, const Tensor* steps) {
  std::vector<SliceAxis> result(x.size());
  for (size_t axis = 0; axis < x.size(); ++axis) {
    result[axis].count = x[axis];
  }
  const Shape firsts = read_elements<int64_t>(starts);
  const Shape lasts = read_elements<int64_t>(ends);
  const Shape strides = steps != nullptr ? read_elements<int64_t>(*steps) : Shape(firsts.size(), 1);
  const std::vector<size_t> listed = listed_axes(axes, x.size());
  for (size_t i = 0; i < firsts.size(); ++i) {
    const Extent extent = extent_of(x[listed[i]], firsts[i], lasts[i], strides[i]);
    const int64_t count = extent.count.value();
    result[listed[i]] = {.start = count > 0 ? extent.start.value() : 0,
                         .count = count,
                         .step = count > 1 ? strides[i] : 1};
  }
  return result;
}

const OpKind op::Slice::kind =
    define<Slice, infer, evaluate>("Slice", {.shape_operands = operands({1, 2, 3, 4})});

}  // namespace trivet

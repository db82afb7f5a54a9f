// The operators that rearrange or repeat elements: Transpose, Concat, Expand, Tile and Strided.
#include "trivet/operators/movement.h"

#include <algorithm>

#include "base/checked.h"
#include "ops/define.h"
#include "ops/geometry.h"
#include "ops/runs.h"

namespace trivet {
namespace {

std::vector<size_t> permutation(const op::Transpose& transpose, size_t rank) {
  if (!transpose.axes.empty()) {
    return normalize_axes(transpose.axes, rank);
  }
  std::vector<size_t> axes = all_axes(rank);
  std::ranges::reverse(axes);
  return axes;
}

void infer(const op::Transpose& transpose, Inference& in) {
  in.expect_operands(1);
  if (transpose.axes.empty() && !in.shape(0)) {
    in.output(in.type(0));
    return;
  }
  const Dims x = transpose.axes.empty() ? *in.shape(0) : in.shape(0, transpose.axes.size());
  Dims result;
  result.reserve(x.size());
  for (const size_t axis : permutation(transpose, x.size())) {
    result.push_back(x[axis]);
  }
  in.output(in.dtype(0), std::move(result));
}

void evaluate(const op::Transpose& transpose, Evaluation& run) {
  permute(run.input(0), permutation(transpose, run.input(0).rank()), run.output());
}

void describe(const op::Transpose& transpose, AttributeText& text) {
  text.add("axes", transpose.axes);
}

void infer(const op::Concat& concat, Inference& in) {
  in.expect_operands(std::max<size_t>(in.count(), 1));
  std::optional<Dims> result;
  for (size_t i = 0; i < in.count(); ++i) {
    in.shared_dtype({0, i});
    if (!result) {
      result = in.shape(i);
    }
  }
  if (result) {
    const size_t joined = normalize_axis(concat.axis, result->size());
    (*result)[joined] = 0;
    for (size_t i = 0; i < in.count(); ++i) {
      const Dims part = in.shape(i, result->size());
      for (size_t axis = 0; axis < part.size(); ++axis) {
        Dim& size = (*result)[axis];
        size = axis == joined ? size + part[axis] : unify(size, part[axis], "the parts' sizes");
      }
    }
  }
  in.output(in.dtype(0), std::move(result));
}

void evaluate(const op::Concat& concat, Evaluation& run) {
  std::vector<Tensor> parts(run.count());
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i] = run.input(i);
  }
  join(parts, normalize_axis(concat.axis, run.output().rank()), run.output());
}

void describe(const op::Concat& concat, AttributeText& text) {
  text.add("axis", concat.axis);
}

void expect_no_negative(const Dims& list) {
  require(std::ranges::none_of(list, [](const Dim& size) { return is_below(size, 0); }),
          "the list {} has a negative number", list);
}

void infer(const op::Expand& /*expand*/, Inference& in) {
  in.expect_operands(2);
  const std::optional<Dims> sizes = in.list(1);
  if (sizes) {
    expect_no_negative(*sizes);
  }
  in.output(in.dtype(0), broadcast(in.shape(0), sizes));
}

void evaluate(const op::Expand& /*expand*/, Evaluation& run) {
  const Shape& shape = run.output().shape();
  copy_view(shape, run.input(0), {.strides = broadcast_strides(run.shape(0), shape.size())},
            run.output(), {.strides = strides_of(shape)});
}

void infer(const op::Tile& /*tile*/, Inference& in) {
  in.expect_operands(2);
  std::optional<Dims> result = in.shape(0) ? in.list(1, in.shape(0)->size()) : in.list(1);
  if (result) {
    expect_no_negative(*result);
    std::ranges::transform(*result, in.shape(0, result->size()), result->begin(),
                           std::multiplies());
  }
  in.output(in.dtype(0), std::move(result));
}

// Each axis is split in two: the repeats, along which x stands still, and x's own.
void evaluate(const op::Tile& /*tile*/, Evaluation& run) {
  const Shape& x = run.shape(0);
  const Shape strides = strides_of(x);
  Shape split;
  StridedPart source;
  for (size_t axis = 0; axis < x.size(); ++axis) {
    split.insert(split.end(), {run.output().shape()[axis] / x[axis], x[axis]});
    source.strides.insert(source.strides.end(), {0, strides[axis]});
  }
  copy_view(split, run.input(0), source, run.output(), {.strides = strides_of(split)});
}

void infer(const op::Strided& view, Inference& in) {
  in.expect_operands(1);
  require(view.strides.size() == view.shape.size(), "{} axes cannot have {} strides",
          view.shape.size(), view.strides.size());
  require(view.offset >= 0, "the offset cannot be {}", view.offset);
  expect_no_negative(to_dims(view.strides));
  if (element_count(view.shape) > 0 && in.shape(0)) {
    int64_t end = checked_add(view.offset, 1);
    for (size_t axis = 0; axis < view.shape.size(); ++axis) {
      end = checked_add(end, checked_multiply(view.shape[axis] - 1, view.strides[axis]));
    }
    require(!is_below(product(*in.shape(0)), end), "it reads the first {} elements", end);
  }
  in.output(in.dtype(0), to_dims(view.shape));
}

void evaluate(const op::Strided& view, Evaluation& run) {
  copy_view(view.shape, run.input(0), {view.offset, view.strides}, run.output(),
            {.strides = strides_of(view.shape)});
}

void describe(const op::Strided& view, AttributeText& text) {
  text.add("shape", view.shape);
  text.add("strides", view.strides);
  text.add("offset", view.offset);
}

constexpr OpTraits kByList = {.shape_operands = operands({1})};

}  // namespace

const OpKind op::Transpose::kind = define<Transpose, infer, evaluate, describe>("Transpose");
const OpKind op::Concat::kind = define<Concat, infer, evaluate, describe>("Concat");
const OpKind op::Expand::kind = define<Expand, infer, evaluate>("Expand", kByList);
const OpKind op::Tile::kind = define<Tile, infer, evaluate>("Tile", kByList);
const OpKind op::Strided::kind = define<Strided, infer, evaluate, describe>("Strided");

}  // namespace trivet

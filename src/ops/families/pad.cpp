// Pad. Negative pads crop first, and the others then extend what is left.
#include <algorithm>

#include "base/allocate.h"
#include "base/checked.h"
#include "ops/define.h"
#include "ops/geometry.h"
#include "ops/runs.h"
#include "trivet/operators/movement.h"

namespace trivet {
namespace {

using op::PadMode;

Dim padded_size(PadMode mode, const Dim& size, const Dim& begin, const Dim& end) {
  Dim result = size + begin + end;
  if (result.is_known() && size.is_known() && begin.is_known() && end.is_known()) {
    const Dim kept = size + min(begin, 0) + min(end, 0);
    require(mode == PadMode::constant || result.value() <= 0 || kept.value() > 0,
            "only a constant can pad an axis with no elements");
  }
  return result;
}

void infer(const op::Pad& pad, Inference& in) {
  in.expect_operands(2, 2);
  const DataType dtype = in.shared_dtype({0, 2});
  in.expect_scalar(2);
  std::optional<Dims> result = in.shape(0);
  if (const std::optional<Dims> pads = in.list(1); pads && !result && !in.has(3)) {
    result = unknown_dims(pads->size() / 2);
  }
  if (result) {
    const size_t rank = result->size();
    if (const auto axes = in.has(3) ? in.axes(3, rank) : all_axes(rank)) {
      const Dims pads = in.list(1, 2 * axes->size());
      for (size_t i = 0; i < axes->size(); ++i) {
        Dim& size = (*result)[(*axes)[i]];
        size = padded_size(pad.mode, size, pads[i], pads[axes->size() + i]);
      }
    } else {
      result = unknown_dims(rank);
    }
  }
  in.output(dtype, std::move(result));
}

// The element of `size` that a position, perhaps outside them, repeats. -1 is the constant.
int64_t source_of(PadMode mode, int64_t position, int64_t size) {
  if (position >= 0 && position < size) {
    return position;
  }
  switch (mode) {
    case PadMode::edge:
      return position < 0 ? 0 : size - 1;
    case PadMode::wrap:
      return ((position % size) + size) % size;
    case PadMode::reflect: {
      const int64_t period = std::max<int64_t>(2 * (size - 1), 1);
      const int64_t phase = std::abs(position) % period;
      return phase < size ? phase : period - phase;
    }
    default:
      return -1;
  }
}

void evaluate(const op::Pad& pad, Evaluation& run) {
  Tensor x = run.input(0);
  const std::vector<PadAxis> pads = pad_axes(x.rank(), run.input(1), run.optional(3));
  for (size_t axis = pads.size(); axis-- > 0;) {
    if (pads[axis].begin != 0 || pads[axis].end != 0) {
      Shape shape = x.shape();
      shape[axis] = run.output().shape()[axis];
      Tensor padded(x.dtype(), shape);
      take(x, axis, pad_sources(pad.mode, x.shape()[axis], pads[axis]), padded, run.optional(2));
      x = padded;
    }
  }
  std::copy_n(x.data(), x.byte_size(), run.output().data());
}

void describe(const op::Pad& pad, AttributeText& text) {
  text.add("mode", pad.mode, {"constant", "reflect", "edge", "wrap"});
}

}  // namespace

std::vector<PadAxis> pad_axes(size_t rank, const Tensor& pads, const Tensor* axes) {
  const Shape amounts = read_elements<int64_t>(pads);
  const std::vector<size_t> listed = listed_axes(axes, rank);
  std::vector<PadAxis> result(rank);
  for (size_t i = 0; i < listed.size(); ++i) {
    result[listed[i]] = {.begin = amounts[i], .end = amounts[listed.size() + i]};
  }
  return result;
}

std::vector<int64_t> pad_sources(PadMode mode, int64_t size, PadAxis pads) {
  const int64_t cropped = -std::clamp<int64_t>(pads.begin, -size, 0);
  const int64_t kept = size - cropped + std::clamp<int64_t>(pads.end, -size, 0);
  const int64_t count = size + pads.begin + pads.end;
  expect_room(checked_multiply(count, sizeof(int64_t)));
  std::vector<int64_t> sources(count);
  for (int64_t i = 0; i < std::ssize(sources); ++i) {
    const int64_t source = source_of(mode, i - std::max<int64_t>(pads.begin, 0), kept);
    sources[i] = source < 0 ? source : source + cropped;
  }
  return sources;
}

const OpKind op::Pad::kind =
    define<Pad, infer, evaluate, describe>("Pad", {.shape_operands = operands({1, 3})});

}  // namespace trivet

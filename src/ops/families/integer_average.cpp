// The sums and means of quantised data: IntegerPool, IntegerReduce and IntegerResize.
#include <cmath>
#include <utility>

#include "base/checked.h"
#include "ops/families/quantized.h"
#include "ops/geometry.h"
#include "ops/runs.h"
#include "ops/scalar.h"

namespace trivet {
namespace {

template <Operator Plain>
void infer_rescaled(const Plain& plain, const op::Rescaling& rescaling, Inference& in) {
  expect_zero_point(rescaling.zero_point, quantized_operand(in, 0));
  expect_multiplier(rescaling.multiplier);
  in.output(quantized_type(rescaling.result, shape_given_by(plain, in)));
}

template <Operator Plain>
void describe_rescaled(const Plain& plain, const op::Rescaling& rescaling, AttributeText& text) {
  Plain::kind.describe(&plain, text);
  describe_result(rescaling.result, text);
  text.add("data_zero_point", int64_t{rescaling.zero_point});
  text.add("multiplier", rescaling.multiplier);
}

void expect_sum_or_mean(Reduction reduction) {
  require(reduction == Reduction::sum || reduction == Reduction::mean, "it takes a sum or a mean");
}

// Rounds what the Pool or Reduce `plain` sums. A mean divides by `count_at` an index of the result.
template <Operator Plain, class CountAt>
void evaluate_sums(Plain plain, const op::Rescaling& rescaling, const CountAt& count_at,
                   Evaluation& run) {
  const bool mean = std::exchange(plain.reduction, Reduction::sum) == Reduction::mean;
  const Tensor x = centred(run.input(0), rescaling.zero_point);
  std::vector<const Tensor*> operands = {&x};
  if (run.has(1)) {
    operands.push_back(&run.input(1));
  }
  const auto multiplier_at = [&](size_t i) {
    return rescaling.multiplier / static_cast<float>(mean ? count_at(i) : 1);
  };
  write_requantized(read_elements<int64_t>(compute(plain, operands).front()), multiplier_at,
                    rescaling.result, run);
}

void infer(const op::IntegerPool& pool, Inference& in) {
  expect_sum_or_mean(pool.pool.reduction);
  infer_rescaled(pool.pool, pool.rescaling, in);
}

void evaluate(const op::IntegerPool& pool, Evaluation& run) {
  const Shape& shape = run.shape(0);
  const std::vector<int64_t> sizes =
      window_sizes(shape.front(), window_axes(pool.pool, shape), pool.pool.count_padding);
  evaluate_sums(pool.pool, pool.rescaling, [&](size_t i) { return sizes[i / shape.back()]; }, run);
}

void describe(const op::IntegerPool& pool, AttributeText& text) {
  describe_rescaled(pool.pool, pool.rescaling, text);
}

void infer(const op::IntegerReduce& reduce, Inference& in) {
  expect_sum_or_mean(reduce.reduce.reduction);
  infer_rescaled(reduce.reduce, reduce.rescaling, in);
}

void evaluate(const op::IntegerReduce& reduce, Evaluation& run) {
  const int64_t count = run.input(0).size() / run.output().size();
  evaluate_sums(reduce.reduce, reduce.rescaling, [&](size_t) { return count; }, run);
}

void describe(const op::IntegerReduce& reduce, AttributeText& text) {
  describe_rescaled(reduce.reduce, reduce.rescaling, text);
}

void infer(const op::IntegerResize& integer, Inference& in) {
  const op::Resize& resize = integer.resize;
  require(resize.interpolation == op::Interpolation::linear &&
              resize.coordinates != op::Coordinates::crop && !resize.antialias,
          "it interpolates linearly, without cropping or antialiasing");
  require(resize.axes.size() == 1 || resize.axes.size() == 2, "it must list one axis or two");
  infer_rescaled(resize, integer.rescaling, in);
}

std::vector<int64_t> blend(const std::vector<int64_t>& x, const Lanes& lanes,
                           const IntegerResizeAxis& axis, int bits) {
  std::vector<int64_t> result;
  result.reserve(checked_multiply(lanes.count(), std::ssize(axis.samples)));
  for (int64_t outer = 0; outer < lanes.outer; ++outer) {
    const int64_t* rows = &x[outer * lanes.length * lanes.inner];
    for (const auto& [first, second, weight] : axis.samples) {
      for (int64_t i = 0; i < lanes.inner; ++i) {
        result.push_back((rows[(first * lanes.inner) + i] * ((1 << bits) - weight)) +
                         (rows[(second * lanes.inner) + i] * weight));
      }
    }
  }
  return result;
}

void evaluate(const op::IntegerResize& resize, Evaluation& run) {
  const Tensor& x = run.input(0);
  const int bits = op::IntegerResize::weight_bits(x.dtype());
  Shape shape = x.shape();
  std::vector<int64_t> sums = read_elements<int64_t>(centred(x, resize.rescaling.zero_point));
  float multiplier = resize.rescaling.multiplier;
  for (const IntegerResizeAxis& axis :
       integer_resize_axes(resize.resize, bits, x.shape(), run.optional(2), run.optional(3))) {
    sums = blend(sums, Lanes(shape, axis.axis), axis, bits);
    shape[axis.axis] = std::ssize(axis.samples);
    multiplier = std::ldexp(multiplier, -bits);
  }
  write_requantized(
      std::move(sums), [&](size_t) { return multiplier; }, resize.rescaling.result, run);
}

void describe(const op::IntegerResize& resize, AttributeText& text) {
  describe_rescaled(resize.resize, resize.rescaling, text);
}

}  // namespace

std::vector<IntegerResizeAxis> integer_resize_axes(const op::Resize& resize, int bits,
                                                   const Shape& x, const Tensor* scales,
                                                   const Tensor* sizes) {
  std::vector<IntegerResizeAxis> axes;
  for (const ResizeAxis& real : resize_axes(resize, x, nullptr, scales, sizes)) {
    IntegerResizeAxis& axis = axes.emplace_back(IntegerResizeAxis{.axis = real.axis});
    for (size_t tap = 0; tap < real.indices.size(); tap += 2) {
      const double weight = std::floor(std::ldexp(real.weights[tap + 1], bits) + 0.5);
      axis.samples.push_back(
          {real.indices[tap], real.indices[tap + 1], static_cast<int32_t>(weight)});
    }
  }
  return axes;
}

const OpKind op::IntegerPool::kind =
    define<IntegerPool, infer, evaluate, describe>("IntegerPool", {.slow = true});
const OpKind op::IntegerReduce::kind = define<IntegerReduce, infer, evaluate, describe>(
    "IntegerReduce", {.shape_operands = operands({1})});
const OpKind op::IntegerResize::kind = define<IntegerResize, infer, evaluate, describe>(
    "IntegerResize", {.shape_operands = operands({1, 2, 3})});

}  // namespace trivet

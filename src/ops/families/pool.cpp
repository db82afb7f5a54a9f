// Pool and PoolIndices.
#include "ops/define.h"
#include "ops/families/window.h"
#include "ops/scalar.h"

namespace trivet {
namespace {

Dims pooled_shape(const op::Pool& pool, const Inference& in) {
  in.expect_operands(1);
  in.dtype(0, Types::numbers);
  require(!pool.kernel.empty(), "the kernel needs an axis");
  expect_window(pool.window, pool.kernel.size());
  Dims result = in.shape(0, pool.kernel.size() + 2);
  for (size_t axis = 0; axis < pool.kernel.size(); ++axis) {
    result[axis + 1] =
        window_count(pool.window, axis, result[axis + 1], pool.kernel[axis], pool.round_up);
  }
  element_count(pool.kernel);  // the number of taps must not overflow
  return result;
}

void infer(const op::Pool& pool, Inference& in) {
  require(pool.reduction == Reduction::maximum || pool.reduction == Reduction::mean ||
              pool.reduction == Reduction::sum,
          "a pool takes the maximum, mean or sum");
  in.output(in.dtype(0), pooled_shape(pool, in));
}

void evaluate(const op::Pool& pool, Evaluation& run) {
  const DataType dtype = run.output().dtype();
  const int64_t batch = run.shape(0).front();
  const int64_t channels = run.shape(0).back();
  const std::vector<WindowAxis> axes = window_axes(pool, run.shape(0));
  const BinaryFunction step = step_of(pool.reduction);
  with_wide_type(dtype, [&]<class T>(T) {
    const std::vector<T> x = run.read<T>(0);
    std::vector<T> results(run.output().size(), identity_of<T>(pool.reduction, dtype));
    for_each_tap(batch, axes, [&](const Tap& tap) {
      for (int64_t channel = 0; channel < channels; ++channel) {
        T& result = results[(tap.output * channels) + channel];
        result = combine(step, result, x[(tap.input * channels) + channel]);
      }
    });
    if (pool.reduction == Reduction::mean) {
      auto result = results.begin();
      for (const int64_t size : window_sizes(batch, axes, pool.count_padding)) {
        for (int64_t channel = 0; channel < channels; ++channel, ++result) {
          *result = combine(BinaryFunction::divide, *result, static_cast<T>(size));
        }
      }
    }
    run.write(results);
  });
}

void describe(const op::Pool& pool, AttributeText& text) {
  text.lead(name_of(pool.reduction));
  text.add("kernel", pool.kernel);
  describe_window(pool.window, text);
  text.add("round_up", pool.round_up);
  text.add("count_padding", pool.count_padding);
}

void infer(const op::PoolIndices& indices, Inference& in) {
  require(indices.pool.reduction == Reduction::maximum, "only a maximum has a position");
  in.output(DataType::i64, pooled_shape(indices.pool, in));
}

void evaluate(const op::PoolIndices& indices, Evaluation& run) {
  const Shape& shape = run.shape(0);
  const int64_t channels = shape.back();
  std::vector<int64_t> winners(run.output().size(), -1);
  with_wide_type(run.input(0).dtype(), [&]<class T>(T) {
    const std::vector<T> x = run.read<T>(0);
    for_each_tap(shape.front(), window_axes(indices.pool, shape), [&](const Tap& tap) {
      for (int64_t channel = 0; channel < channels; ++channel) {
        int64_t& best = winners[(tap.output * channels) + channel];
        if (best < 0 ||
            sorts_before(x[(best * channels) + channel], x[(tap.input * channels) + channel])) {
          best = tap.input;
        }
      }
    });
  });
  const int64_t pixels = element_count(spatial_sizes(shape));
  for (int64_t& winner : winners) {
    winner = winner < 0 ? winner : winner % pixels;
  }
  run.write(winners);
}

void describe(const op::PoolIndices& indices, AttributeText& text) {
  describe(indices.pool, text);
}

}  // namespace

std::vector<WindowAxis> window_axes(const op::Pool& pool, const Shape& x) {
  return place_window(pool.window, spatial_sizes(x), pool.kernel, pool.round_up);
}

std::vector<int64_t> window_sizes(int64_t batch, const std::vector<WindowAxis>& axes, bool padded) {
  std::vector<int64_t> sizes(batch, 1);
  for (const WindowAxis& axis : axes) {
    std::vector<int64_t> refined;
    for (const int64_t outer : sizes) {
      for (int64_t o = 0; o < axis.output; ++o) {
        const TapRange taps =
            padded ? taps_between(axis, o, -axis.pad_begin, axis.input + axis.pad_end)
                   : taps_between(axis, o, 0, axis.input);
        refined.push_back(outer * (taps.end - taps.first));
      }
    }
    sizes = std::move(refined);
  }
  return sizes;
}

const OpKind op::Pool::kind = define<Pool, infer, evaluate, describe>("Pool", {.slow = true});
const OpKind op::PoolIndices::kind =
    define<PoolIndices, infer, evaluate, describe>("PoolIndices", {.slow = true});

}  // namespace trivet

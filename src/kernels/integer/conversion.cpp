#include "kernels/integer/conversion.h"

#include "kernels/integer/elements.h"

namespace trivet::kernels {
namespace {

// A run of fewer elements is not worth a call.
constexpr int64_t kShortRun = 8;

// Calls `visit(span, scale, zero point, whether a micro-kernel suits)` for each run of the task.
template <class Visit>
void for_each_run(const Conversion& kernel, const Task& task, const Visit& visit) {
  const Span span = kernel.elements[task.index];
  const bool vectorised = size_of(kernel.dtype) == 1 && kernel.run_length >= kShortRun;
  const int64_t run = span.first / kernel.run_length;
  int64_t pair = run % kernel.pairs;
  for (int64_t start = run * kernel.run_length; start < span.last; start += kernel.run_length) {
    // The micro-kernels' arithmetic would overflow with a zero point far from any byte.
    const int32_t zero_point = task.data<int32_t>(Conversion::zero_points)[pair];
    visit(Span{greater(start, span.first), lesser(start + kernel.run_length, span.last)},
          task.data(Conversion::scales)[pair], zero_point,
          vectorised && zero_point == static_cast<int16_t>(zero_point));
    pair = pair + 1 == kernel.pairs ? 0 : pair + 1;
  }
}

}  // namespace

Footprint Quantize::footprint() const {
  return {
      {reads(elements.total), reads(pairs), reads(pairs), writes(elements.total, size_of(dtype))}};
}

Fault Quantize::run(const Task& task) const {
  const float* x = task.data(input);
  const Integers y{task.operands[output], dtype};
  for_each_run(*this, task, [&](Span span, float scale, int32_t zero_point, bool vectorised) {
    const Levels levels = levels_of(dtype, zero_point);
    if (vectorised) {
      return task.micro->integer.quantize(x + span.first, scale, levels,
                                          y.as<uint8_t>() + span.first, span.size());
    }
    for (int64_t i = span.first; i < span.last; ++i) {
      y.set(i, nearest_level(x[i] / scale, levels));
    }
  });
  return {};
}

Footprint Dequantize::footprint() const {
  return {
      {reads(elements.total, size_of(dtype)), reads(pairs), reads(pairs), writes(elements.total)}};
}

Fault Dequantize::run(const Task& task) const {
  const Integers x{task.operands[input], dtype};
  float* y = task.data(output);
  const uint8_t flip = flip_of(dtype);
  for_each_run(*this, task, [&](Span span, float scale, int32_t zero_point, bool vectorised) {
    if (vectorised) {
      return task.micro->integer.dequantize(x.as<uint8_t>() + span.first, flip, zero_point + flip,
                                            scale, y + span.first, span.size());
    }
    for (int64_t i = span.first; i < span.last; ++i) {
      y[i] = static_cast<float>(x[i] - zero_point) * scale;
    }
  });
  return {};
}

Footprint DynamicQuantize::footprint() const {
  return {{reads(rows.total * columns), writes(rows.total * columns, 1), writes(rows.total),
           writes(rows.total)}};
}

Fault DynamicQuantize::run(const Task& task) const {
  const Span span = rows[task.index];
  for (int64_t row = span.first; row < span.last; ++row) {
    const float* x = task.data(input) + (row * columns);
    const auto [low, high] = task.micro->integer.extremes(x, columns);
    const Spacing spacing = spacing_for(low, high, symmetric);
    task.data(scales)[row] = spacing.scale;
    task.data<int32_t>(zero_points)[row] = spacing.zero_point;
    task.micro->integer.quantize(x, spacing.scale, levels_of(DataType::u8, spacing.zero_point),
                                 task.data<uint8_t>(output) + (row * columns), columns);
  }
  return {};
}

Footprint Requantize::footprint() const {
  const int64_t size = rows.total * columns;
  return {{reads(size), reads(size), reads(columns, size_of(bias_type)), reads(columns),
           reads(ceil_divide(rows.total, rows_per_scale)), writes(size, size_of(result))}};
}

Fault Requantize::run(const Task& task) const {
  const int32_t* lows = task.data<int32_t>(low);
  const int32_t* highs = task.data<int32_t>(high);
  const Integers biases{task.operands[bias], bias_type};
  const float* scales = task.data(column_scales);
  const Integers y{task.operands[output], result};
  const Span span = rows[task.index];
  for (int64_t row = span.first; row < span.last; ++row) {
    const float* row_scale = advanced(task.data(row_scales), row / rows_per_scale);
    for (int64_t c = 0, i = row * columns; c < columns; ++c, ++i) {
      int64_t sum = lows[i] + (highs != nullptr ? 256 * int64_t{highs[i]} : 0);
      if (result == DataType::f32) {
        y.as<float>()[i] = (static_cast<float>(sum) * ((row_scale ? *row_scale : 1) * scales[c])) +
                           (biases.data != nullptr ? biases.as<float>()[c] : 0);
        continue;
      }
      if (biases.data != nullptr) {
        sum = static_cast<int64_t>(static_cast<uint64_t>(sum) + biases[c]);
      }
      y.set(i, result == DataType::i32 ? sum : requantize(sum, scales[c], levels));
    }
  }
  if (result == DataType::f32) {
    activate_rows(*task.micro, activation, {y.as<float>() + (span.first * columns)},
                  {1, span.size() * columns});
  }
  return {};
}

}  // namespace trivet::kernels

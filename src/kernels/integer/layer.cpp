#include "kernels/integer/layer.h"

namespace trivet::kernels {
namespace {

// Mostly one element serves all the rows, which is not worth a division.
int64_t index_for(int64_t row, int64_t rows_per_element) {
  return row < rows_per_element ? 0 : row / rows_per_element;
}

}  // namespace

Footprint IntegerLayer::footprint(int64_t input_bytes, int64_t weight_bytes) const {
  return {.operands = {reads(input_bytes, 1), reads(weight_bytes, 1).aligned_to(sizeof(int32_t)),
                       writes(rows * columns, size_of(result)),
                       reads(ceil_divide(rows, rows_per_zero_point)), reads(columns),
                       reads(columns), reads(columns), reads(ceil_divide(rows, rows_per_scale))},
          .arithmetic = DataType::i8};
}

int32_t IntegerLayer::zero_point(const Task& task, int64_t row) const {
  const auto* zero_points = task.data<uint32_t>(data_zero_points);
  return static_cast<int32_t>(
      flip_of(data) +
      (zero_points != nullptr ? zero_points[index_for(row, rows_per_zero_point)] : 0));
}

void IntegerLayer::start_sums(const Task& task, Span span, const int32_t* weight_sums,
                              int32_t data_zero_point, int32_t* offsets) const {
  const int32_t* biases = result == DataType::f32 ? nullptr : task.data<int32_t>(bias);
  const auto negated = static_cast<int32_t>(0U - data_zero_point);
  task.micro->integer.blend({advanced(biases, span.first)}, {weight_sums, negated}, offsets,
                            span.size());
}

Destination IntegerLayer::destination(const Task& task) const {
  return {.data = task.operands[output],
          .stride = columns,
          .multipliers = size_of(result) == 1 ? task.data(column_scales) : nullptr,
          .levels = levels};
}

void IntegerLayer::finish(const Task& task, Span row_span, Span column_span) const {
  if (result != DataType::f32) {
    return;
  }
  const Rows y = Rows{task.data(output), columns}.from(0, column_span.first);
  const float* scales = task.data(row_scales);
  for (int64_t row = row_span.first; row < row_span.last; ++row) {
    task.micro->integer.scale_sums(reinterpret_cast<const int32_t*>(y[row]),
                                   scales != nullptr ? scales[index_for(row, rows_per_scale)] : 1,
                                   task.data(column_scales) + column_span.first,
                                   advanced(task.data(bias), column_span.first), y[row],
                                   column_span.size());
  }
  activate_rows(*task.micro, activation, y.from(row_span.first),
                {row_span.size(), column_span.size()});
}

}  // namespace trivet::kernels

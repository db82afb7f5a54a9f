// What integer products and convolutions do before and after they multiply.
#pragma once

#include "kernels/scratch.h"

namespace trivet::kernels {

// The data is int8 or uint8, and the result is that, int32 or float32, as op::IntegerLayer says. A
// row is a row of a product, or a pixel of a convolution's result.
struct IntegerLayer {
  enum Operand {
    input,
    weights,
    output,
    data_zero_points,    // optional; each serves `rows_per_zero_point` rows
    weight_zero_points,  // optional; one for each column, added to `weight_zero_point`
    bias,                // optional
    column_scales,       // one for each column, unless the result is int32
    row_scales,          // optional; each serves `rows_per_scale` rows
  };

  DataType data = DataType::u8;
  DataType result = DataType::u8;
  Levels levels;
  Activation activation;
  int32_t weight_zero_point = 0;  // of the packed bytes
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t rows_per_zero_point = 1;
  int64_t rows_per_scale = 1;

  // Of all the operands, given the sizes of the first two.
  Footprint footprint(int64_t input_bytes, int64_t weight_bytes) const;

  // That of the data as it is read: flipped.
  int32_t zero_point(const Task& task, int64_t row) const;
  bool share_zero_point(Span span) const {
    return rows_per_zero_point >= rows ||
           span.first / rows_per_zero_point == (span.last - 1) / rows_per_zero_point;
  }

  // What the sums of some columns start from: the integer bias, less what the data's zero point
  // adds through weights whose totals are `weight_sums`.
  void start_sums(const Task& task, Span span, const int32_t* weight_sums, int32_t data_zero_point,
                  int32_t* offsets) const;

  // Sums that are to become floats go there as int32, and `finish` converts them in cache.
  Destination destination(const Task& task) const;
  void finish(const Task& task, Span row_span, Span column_span) const;
};

}  // namespace trivet::kernels

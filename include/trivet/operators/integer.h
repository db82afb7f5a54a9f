// Quantisation, and the operators that compute on quantised data. Each of those forms an exact sum
// of integers and rounds it by the one rule of docs/quantization.md, so that its result has the
// same bytes on every backend. Their data is int8, uint8, int16 or uint16. Operators that only move
// or compare elements, such as a maximum Pool, take integers as they are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "trivet/data_type.h"
#include "trivet/op.h"
#include "trivet/operators/reduction.h"
#include "trivet/operators/spatial.h"
#include "trivet/quantization.h"

#pragma GCC visibility push(default)
namespace trivet::op {

// (float32 x) -> round(x / scale) + zero point, with ties to even, saturating, and NaN as 0.
struct Quantize {
  static const OpKind kind;
  DataType to = DataType::u8;  // of 8, 16 or, if signed, 32 bits
  Quantization quantization = {};
};

// (x of one of Quantize's types) -> float32 scale * (x - zero point)
struct Dequantize {
  static const OpKind kind;
  Quantization quantization = {};
};

// (float32 x) -> (uint8 x, float32 scales, int32 zero points). The last two have the shape of x's
// axes before `axis`: each pair serves what lies under one index of those, from `low` to `high`,
// its extremes widened to hold 0. The scale is (high - low) / 255, or 1 where that is 0, and the
// zero point is round(-low / scale).
struct DynamicQuantize {
  static const OpKind kind;
  int64_t axis = 0;
  bool symmetric = false;  // the scale is max(-low, high) / 127, and the zero point 128
};

// What an operator makes of a sum: clamp(round(float32(sum) * multiplier) + zero_point, low, high).
struct IntegerResult {
  DataType dtype = DataType::u8;
  float scale = 1;  // it describes the result, and takes no part in the arithmetic
  int32_t zero_point = 0;
  int32_t low = std::numeric_limits<int32_t>::min();  // the type's own range holds too
  int32_t high = std::numeric_limits<int32_t>::max();
};

// The operands of IntegerMatMul and IntegerConv, of which all but two may be absent. The sum is
// that of (data - its zero point) * (weights - their zero point). By the result's type:
//   8 or 16 bits  sum + bias, with the column's scale as the multiplier. There are no row scales.
//   int32         sum + bias. There are no scales.
//   float32       activation(sum * (row's scale * column's scale) + bias)
// With data of 8 bits, sum + bias wraps around at 32 bits. With 16, it is kept in 64.
// What belongs to the columns is a scalar, or [columns]. What belongs to the rows is a scalar, or
// has the data's shape without its last axis; in a convolution, it is [batch].
struct IntegerLayer {
  enum Operand : uint8_t {
    data,
    weights,              // int8 or uint8
    data_zero_points,     // int32, of the rows, within the range of the data's type
    weights_zero_points,  // int32, of the columns
    bias,                 // [columns]: int32, or float32 for such results, or int64 on 16 bits
    column_scales,        // float32
    row_scales,           // float32
  };
};

// Both the data and the weights have two axes or more, and their batches broadcast.
struct IntegerMatMul {
  static const OpKind kind;
  bool transpose_b = false;
  IntegerResult result = {};
  Activation activation = {};
};

// Data and weights are laid out as for Conv. The padding holds the data's zero point.
struct IntegerConv {
  static const OpKind kind;
  Window window = {};
  int64_t groups = 1;
  IntegerResult result = {};
  Activation activation = {};
};

// weight * (an element - zero_point), which must stay below 2^62.
struct Term {
  int32_t zero_point = 0;
  int32_t weight = 1;
};

// (a, [b]), which broadcast, may differ in type, and may also be int32. The sum is that of their
// terms, or the terms' product. With one operand, this changes the quantisation.
struct IntegerBinary {
  static const OpKind kind;
  bool product = false;  // the weights must then be 1
  Term a = {};
  Term b = {};
  float multiplier = 1;
  IntegerResult result = {};
};

// From the data's quantisation to the result's.
struct Rescaling {
  int32_t zero_point = 0;
  float multiplier = 1;
  IntegerResult result = {};
};

// (x): a sum or a mean, which is a sum whose multiplier is divided by the count in float32.
struct IntegerPool {
  static const OpKind kind;
  Pool pool;
  Rescaling rescaling = {};
};

// (x, [axes]), likewise.
struct IntegerReduce {
  static const OpKind kind;
  Reduce reduce = {};
  Rescaling rescaling = {};
};

// Resize's operands, for linear interpolation along two axes at most, without cropping or
// antialiasing. Along each axis, the second sample's weight is rounded to a multiple of 2^-bits,
// with halves going up, and the first has the rest. The sum counts in those multiples.
struct IntegerResize {
  static const OpKind kind;
  Resize resize = {};
  Rescaling rescaling = {};

  static constexpr int weight_bits(DataType data) { return size_of(data) == 1 ? 11 : 20; }
};

// (x, int32 powers [256, or 65536 for 16 bits]), along the last axis. An element's sum is the power
// at its distance below the row's maximum, and the multiplier is divided by the row's total, in
// float32.
struct IntegerSoftmax {
  static const OpKind kind;
  float multiplier = 1;
  IntegerResult result = {};
};

// (x, table [256, or 65536 for 16 bits]) -> the table's entry for each element, counted from the
// lowest of x's type. The table may have any type.
struct Lookup {
  static const OpKind kind;
  Quantization quantization = {};  // it describes the result; empty for one that has none
};

}  // namespace trivet::op
#pragma GCC visibility pop

// The numbers by which a file names operators, their attributes and enumerators: each is a place in
// one of these lists. Files outlive releases, so the lists only ever grow, and at their ends.
#pragma once

#include <array>
#include <tuple>

#include "trivet/operators.h"

namespace trivet::file {

using Operators = std::tuple<
    op::If, op::Loop, op::Require, op::SelectDetections, op::Unary, op::Binary, op::Select,
    op::Cast, op::BitCast, op::Gather, op::GatherElements, op::GatherNd, op::ScatterElements,
    op::ScatterNd, op::Quantize, op::Dequantize, op::DynamicQuantize, op::IntegerMatMul,
    op::IntegerConv, op::IntegerBinary, op::IntegerPool, op::IntegerReduce, op::IntegerResize,
    op::IntegerSoftmax, op::Lookup, op::IntegerLstmCell, op::MatMul, op::Attention, op::Recurrent,
    op::Determinant, op::Dft, op::Transpose, op::Concat, op::Slice, op::Expand, op::Tile, op::Pad,
    op::Random, op::Reduce, op::ArgExtreme, op::Accumulate, op::TopK, op::Softmax, op::LayerNorm,
    op::GroupNorm, op::GridSample, op::RoiAlign, op::DeformConv, op::NonZero, op::NonMaxSuppression,
    op::Unique, op::MakeSequence, op::SequenceInsert, op::SequenceErase, op::SequenceAt,
    op::SequenceLength, op::SplitToSequence, op::ConcatSequence, op::ShapeOf, op::Identity,
    op::Reshape, op::Squeeze, op::Unsqueeze, op::Flatten, op::Range, op::Conv, op::ConvTranspose,
    op::Pool, op::PoolIndices, op::Col2Im, op::Resize, op::Custom, op::BlockMatMul, op::BlockGather,
    op::Rotate, op::CachedAttention, op::Strided, op::MaskedAttention>;

constexpr auto enumerators(DataType /*tag*/) {
  using enum DataType;
  return std::array{f32, f64, f16, bf16, i8, i16, i32, i64, u8, u16, u32, u64, boolean};
}

constexpr auto enumerators(UnaryFunction /*tag*/) {
  using enum UnaryFunction;
  return std::array{
      identity,  clamp, leaky_relu, hard_sigmoid, hard_swish, sigmoid, silu,       tanh,   gelu,
      gelu_tanh, elu,   softplus,   negate,       abs,        sign,    reciprocal, sqrt,   exp,
      log,       erf,   floor,      ceil,         round,      sin,     cos,        tan,    asin,
      acos,      atan,  sinh,       cosh,         asinh,      acosh,   atanh,      is_nan, invert};
}

constexpr auto enumerators(BinaryFunction /*tag*/) {
  using enum BinaryFunction;
  return std::array{add,     subtract,   multiply,    divide,    minimum, maximum,
                    power,   prelu,      modulo,      remainder, bit_and, bit_or,
                    bit_xor, shift_left, shift_right, equal,     less,    less_equal};
}

constexpr auto enumerators(Reduction /*tag*/) {
  using enum Reduction;
  return std::array{sum, mean, product, minimum, maximum};
}

constexpr auto enumerators(op::HeadLayout /*tag*/) {
  using enum op::HeadLayout;
  return std::array{heads_first, positions_first};
}

constexpr auto enumerators(op::Cell /*tag*/) {
  using enum op::Cell;
  return std::array{plain, gru, lstm};
}

constexpr auto enumerators(op::PadMode /*tag*/) {
  using enum op::PadMode;
  return std::array{constant, reflect, edge, wrap};
}

constexpr auto enumerators(op::Distribution /*tag*/) {
  using enum op::Distribution;
  return std::array{uniform, normal};
}

constexpr auto enumerators(op::Border /*tag*/) {
  using enum op::Border;
  return std::array{zeros, edge, reflect};
}

constexpr auto enumerators(op::Padding /*tag*/) {
  using enum op::Padding;
  return std::array{given, same_upper, same_lower};
}

constexpr auto enumerators(op::Interpolation /*tag*/) {
  using enum op::Interpolation;
  return std::array{nearest, linear, cubic};
}

constexpr auto enumerators(op::Coordinates /*tag*/) {
  using enum op::Coordinates;
  return std::array{half_pixel,   half_pixel_symmetric, half_pixel_or_first,
                    pixel_centre, align_corners,        asymmetric,
                    crop};
}

constexpr auto enumerators(op::Rounding /*tag*/) {
  using enum op::Rounding;
  return std::array{half_down, half_up, down, up};
}

constexpr auto enumerators(op::AspectRatio /*tag*/) {
  using enum op::AspectRatio;
  return std::array{stretch, not_larger, not_smaller};
}

constexpr auto enumerators(Codes /*tag*/) {
  using enum Codes;
  return std::array{bits2, bits3, bits4, bits5, bits6, bits8, levels4, f16, bf16, f32};
}

constexpr auto enumerators(Multipliers /*tag*/) {
  using enum Multipliers;
  return std::array{none, bytes, nibbles};
}

// Of the structs that have none, and of those that follow.
template <class T>
inline constexpr std::tuple<> kMembers;

#define TRIVET_MEMBERS(Struct, ...)             \
  template <>                                   \
  inline constexpr auto kMembers<Struct> = [] { \
    using T = Struct;                           \
    return std::tuple(__VA_ARGS__);             \
  }()

TRIVET_MEMBERS(Activation, &T::function, &T::alpha, &T::beta);
TRIVET_MEMBERS(Quantization, &T::scales, &T::zero_points, &T::axis);
TRIVET_MEMBERS(op::IntegerResult, &T::dtype, &T::scale, &T::zero_point, &T::low, &T::high);
TRIVET_MEMBERS(op::Term, &T::zero_point, &T::weight);
TRIVET_MEMBERS(op::Rescaling, &T::zero_point, &T::multiplier, &T::result);
TRIVET_MEMBERS(op::IntegerLstmCell::Gate, &T::input, &T::hidden, &T::peephole, &T::norm,
               &T::flat_variance);
TRIVET_MEMBERS(op::Window, &T::strides, &T::dilations, &T::pads, &T::padding);
TRIVET_MEMBERS(op::Attribute, &T::name, &T::integers, &T::floats, &T::texts);
TRIVET_MEMBERS(op::If, &T::then_branch, &T::else_branch);
TRIVET_MEMBERS(op::Loop, &T::body, &T::carried);
TRIVET_MEMBERS(op::Require, &T::message);
TRIVET_MEMBERS(op::SelectDetections, &T::most, &T::least_score, &T::overlap, &T::first_class,
               &T::most_per_class, &T::classes_per_box);
TRIVET_MEMBERS(op::Unary, &T::activation);
TRIVET_MEMBERS(op::Binary, &T::function, &T::activation);
TRIVET_MEMBERS(op::Cast, &T::to);
TRIVET_MEMBERS(op::BitCast, &T::to);
TRIVET_MEMBERS(op::Gather, &T::axis);
TRIVET_MEMBERS(op::GatherElements, &T::axis);
TRIVET_MEMBERS(op::GatherNd, &T::batch_axes);
TRIVET_MEMBERS(op::ScatterElements, &T::axis, &T::combine);
TRIVET_MEMBERS(op::ScatterNd, &T::combine);
TRIVET_MEMBERS(op::Quantize, &T::to, &T::quantization);
TRIVET_MEMBERS(op::Dequantize, &T::quantization);
TRIVET_MEMBERS(op::DynamicQuantize, &T::axis, &T::symmetric);
TRIVET_MEMBERS(op::IntegerMatMul, &T::transpose_b, &T::result, &T::activation);
TRIVET_MEMBERS(op::IntegerConv, &T::window, &T::groups, &T::result, &T::activation);
TRIVET_MEMBERS(op::IntegerBinary, &T::product, &T::a, &T::b, &T::multiplier, &T::result);
TRIVET_MEMBERS(op::IntegerPool, &T::pool, &T::rescaling);
TRIVET_MEMBERS(op::IntegerReduce, &T::reduce, &T::rescaling);
TRIVET_MEMBERS(op::IntegerResize, &T::resize, &T::rescaling);
TRIVET_MEMBERS(op::IntegerSoftmax, &T::multiplier, &T::result);
TRIVET_MEMBERS(op::Lookup, &T::quantization);
TRIVET_MEMBERS(op::IntegerLstmCell, &T::gates, &T::coupled_input, &T::cell_bits, &T::cell_limit,
               &T::hidden_multiplier, &T::hidden_zero_point);
TRIVET_MEMBERS(op::MatMul, &T::transpose_a, &T::transpose_b, &T::activation);
TRIVET_MEMBERS(op::Attention, &T::scale, &T::causal, &T::zero_masked_rows, &T::query, &T::key,
               &T::value, &T::output);
TRIVET_MEMBERS(op::Recurrent, &T::cell, &T::reverse, &T::activations, &T::clip,
               &T::reset_after_product, &T::coupled_forget, &T::cell_clip);
TRIVET_MEMBERS(op::Dft, &T::inverse, &T::one_sided);
TRIVET_MEMBERS(op::Transpose, &T::axes);
TRIVET_MEMBERS(op::Concat, &T::axis);
TRIVET_MEMBERS(op::Pad, &T::mode);
TRIVET_MEMBERS(op::Random, &T::distribution, &T::dtype, &T::offset, &T::scale, &T::seed);
TRIVET_MEMBERS(op::Reduce, &T::reduction, &T::keep_axes, &T::empty_is_none);
TRIVET_MEMBERS(op::ArgExtreme, &T::axis, &T::largest, &T::keep_axes, &T::last_of_equals);
TRIVET_MEMBERS(op::Accumulate, &T::reduction, &T::exclusive, &T::reverse);
TRIVET_MEMBERS(op::TopK, &T::axis, &T::largest);
TRIVET_MEMBERS(op::Softmax, &T::axis, &T::logarithm);
TRIVET_MEMBERS(op::LayerNorm, &T::axis, &T::epsilon, &T::centred);
TRIVET_MEMBERS(op::GroupNorm, &T::groups, &T::epsilon, &T::activation);
TRIVET_MEMBERS(op::GridSample, &T::interpolation, &T::border, &T::align_corners);
TRIVET_MEMBERS(op::RoiAlign, &T::height, &T::width, &T::samples, &T::scale, &T::half_pixel,
               &T::maximum);
TRIVET_MEMBERS(op::DeformConv, &T::window, &T::groups, &T::offset_groups);
TRIVET_MEMBERS(op::NonMaxSuppression, &T::centred);
TRIVET_MEMBERS(op::Unique, &T::axis, &T::sorted);
TRIVET_MEMBERS(op::MakeSequence, &T::dtype);
TRIVET_MEMBERS(op::SplitToSequence, &T::axis, &T::keep_axes);
TRIVET_MEMBERS(op::ConcatSequence, &T::axis, &T::new_axis);
TRIVET_MEMBERS(op::ShapeOf, &T::start, &T::end);
TRIVET_MEMBERS(op::Reshape, &T::zero_copies_size);
TRIVET_MEMBERS(op::Flatten, &T::axis);
TRIVET_MEMBERS(op::Conv, &T::window, &T::groups, &T::activation);
TRIVET_MEMBERS(op::ConvTranspose, &T::window, &T::groups, &T::output_padding, &T::output_sizes,
               &T::activation);
TRIVET_MEMBERS(op::Pool, &T::reduction, &T::kernel, &T::window, &T::round_up, &T::count_padding);
TRIVET_MEMBERS(op::PoolIndices, &T::pool);
TRIVET_MEMBERS(op::Col2Im, &T::window);
TRIVET_MEMBERS(op::Resize, &T::interpolation, &T::coordinates, &T::rounding, &T::axes,
               &T::aspect_ratio, &T::cubic_coefficient, &T::exclude_outside, &T::antialias,
               &T::outside, &T::step_bits);
TRIVET_MEMBERS(op::Custom, &T::name, &T::attributes);
TRIVET_MEMBERS(BlockFormat, &T::codes, &T::depth, &T::offsets, &T::float_scales, &T::multipliers);
TRIVET_MEMBERS(op::BlockMatrix, &T::format, &T::depth, &T::columns);
TRIVET_MEMBERS(op::BlockMatMul, &T::matrix, &T::exact);
TRIVET_MEMBERS(op::BlockGather, &T::matrix);
TRIVET_MEMBERS(op::CachedAttention, &T::scale, &T::window);
TRIVET_MEMBERS(op::Rotate, &T::neighbours);
TRIVET_MEMBERS(op::Strided, &T::shape, &T::strides, &T::offset);
TRIVET_MEMBERS(op::MaskedAttention, &T::scale, &T::cap);

#undef TRIVET_MEMBERS

}  // namespace trivet::file

#include "compiler/passes/layer.h"

#include <algorithm>
#include <utility>

#include "compiler/passes/order.h"
#include "compiler/passes/query.h"
#include "ops/geometry.h"
#include "trivet/builder.h"

namespace trivet::passes {
namespace {

using Integer = op::IntegerLayer;

// Every float layer has its operands in these places, as far as it has them.
constexpr size_t kWeights = 1;
constexpr size_t kBias = 2;
constexpr size_t kResidual = 3;

// More than any vocabulary has words. Folding holds two numbers for each.
constexpr size_t kMostChannels = 1 << 22;

// The operator with another activation, if it is one of Ts.
template <Operator T, Operator... Ts>
std::optional<Op> replace_activation(const Op& op, const Activation& activation) {
  if (const T* attributes = op.as<T>()) {
    T changed = *attributes;
    changed.activation = activation;
    return attributes->activation == Activation{} ? std::optional<Op>(changed) : std::nullopt;
  }
  if constexpr (sizeof...(Ts) > 0) {
    return replace_activation<Ts...>(op, activation);
  }
  return std::nullopt;
}

// Absent if the operator takes no activation, or has one already.
std::optional<Op> activated(const Op& op, const Activation& activation) {
  return replace_activation<op::Conv, op::ConvTranspose, op::MatMul, op::GroupNorm, op::Binary,
                            op::IntegerConv, op::IntegerMatMul>(op, activation);
}

bool is_epilogue(UnaryFunction function) {
  return function >= UnaryFunction::clamp && function <= UnaryFunction::round &&
         function != UnaryFunction::sign;
}

// The pads of each axis, where `value` is another with `zero` around it.
std::optional<std::vector<PadAxis>> zero_padding(Value value, std::optional<double> zero) {
  const auto* pad = produced_by<op::Pad>(value);
  if (pad == nullptr || pad->mode != op::PadMode::constant || !value.has_rank()) {
    return std::nullopt;
  }
  const Value fill = operand(value, 2);
  const std::optional<Shape> pads = known_integers(operand(value, 1));
  const std::optional<Shape> axes = known_axes(operand(value, 3), value.rank(), value.rank());
  if (!zero || (fill ? known_scalar(fill) : 0) != zero || !pads || !axes ||
      std::ranges::any_of(*pads, [](int64_t size) { return size < 0; })) {
    return std::nullopt;
  }
  std::vector<PadAxis> padding(value.rank());
  for (size_t i = 0; i < axes->size(); ++i) {
    padding[(*axes)[i]] = {(*pads)[i], (*pads)[axes->size() + i]};
  }
  return padding;
}

// Takes a swap of the last two axes off x, and into the flag that says so.
bool absorb_swap(Value& x, bool& transposed) {
  const std::optional<Order> order = transposed_order(x);
  if (!order || order->size() < 2 || order != last_two_swapped(order->size())) {
    return false;
  }
  x = operand(x);
  transposed = !transposed;
  return true;
}

template <Operator T>
Op with_float_result(const Op& op) {
  T changed = *op.as<T>();
  changed.result = {.dtype = DataType::f32};
  return changed;
}

}  // namespace

Layer::Layer(Node node) : op_(node.op()), operands_(node.inputs()), result_(node.output()) {
  operands_.resize(is_integer() ? Integer::row_scales + 1 : kResidual + 1);
}

std::optional<Layer> Layer::of(Node node) {
  const Op& op = node.op();
  if (op.is<op::IntegerConv>() || op.is<op::IntegerMatMul>()) {
    return Layer(node);
  }
  const auto* binary = op.as<op::Binary>();
  const bool is_layer = op.is<op::Conv>() || op.is<op::ConvTranspose>() || op.is<op::MatMul>() ||
                        op.is<op::BlockMatMul>() || op.is<op::LayerNorm>() ||
                        op.is<op::GroupNorm>() ||
                        (binary != nullptr && binary->function <= BinaryFunction::maximum);
  return is_layer && node.output().dtype() == DataType::f32 ? std::optional(Layer(node))
                                                            : std::nullopt;
}

bool Layer::absorb_operands() {
  if (const auto* conv = op_.as<op::IntegerConv>()) {
    const Value zero_point = operands_[Integer::data_zero_points];
    return absorb_padding(*conv, zero_point ? known_scalar(zero_point) : 0);
  }
  if (const auto* conv = op_.as<op::Conv>()) {
    return absorb_padding(*conv, 0);
  }
  return absorb_transposes();
}

template <class Convolution>
bool Layer::absorb_padding(Convolution conv, std::optional<double> zero) {
  const std::optional<std::vector<PadAxis>> padding = zero_padding(operands_[0], zero);
  const auto is_padded = [](const PadAxis& axis) { return axis.begin != 0 || axis.end != 0; };
  if (!padding || conv.window.padding != op::Padding::given || is_padded(padding->front()) ||
      is_padded(padding->back())) {
    return false;
  }
  const size_t spatial_rank = padding->size() - 2;
  conv.window.pads.resize(2 * spatial_rank);
  for (size_t axis = 0; axis < spatial_rank; ++axis) {
    conv.window.pads[axis] += (*padding)[axis + 1].begin;
    conv.window.pads[spatial_rank + axis] += (*padding)[axis + 1].end;
  }
  op_ = conv;
  operands_[0] = operand(operands_[0]);
  return true;
}

bool Layer::absorb_transposes() {
  if (op_.is<op::IntegerMatMul>()) {
    op::IntegerMatMul matmul = *op_.as<op::IntegerMatMul>();
    const bool absorbed = absorb_swap(operands_[kWeights], matmul.transpose_b);
    op_ = matmul;
    return absorbed;
  }
  if (!op_.is<op::MatMul>()) {
    return false;
  }
  op::MatMul matmul = *op_.as<op::MatMul>();
  const bool first = absorb_swap(operands_[0], matmul.transpose_a);
  const bool second = absorb_swap(operands_[1], matmul.transpose_b);
  op_ = matmul;
  return first || second;
}

bool Layer::absorb(Node next) {
  bool absorbed = false;
  if (result_.dtype() != DataType::f32) {
    absorbed = absorb_cast(next);
  } else if (const auto* unary = next.op().as<op::Unary>()) {
    absorbed = absorb_activation(unary->activation);
  } else if (const auto* binary = next.op().as<op::Binary>()) {
    const bool other_first = next.input(1) == result_;
    const Value other = next.input(other_first ? 0 : 1);
    const bool is_open = op_.is<op::LayerNorm>() || op_.is<op::BlockMatMul>() || activated(op_, {});
    absorbed =
        is_open && !op_.is<op::Binary>() && is_binary(next.output(), binary->function) &&
        (absorb_affine(binary->function, other, other_first) ||
         absorb_row_scale(binary->function, other) || absorb_residual(binary->function, other));
  }
  result_ = absorbed ? next.output() : result_;
  return absorbed;
}

bool Layer::absorb_cast(Node next) {
  if (!next.op().is<op::Cast>() || next.output().dtype() != DataType::f32 ||
      result_.dtype() != DataType::i32 || operands_[Integer::bias]) {
    return false;
  }
  op_ = op_.is<op::IntegerConv>() ? with_float_result<op::IntegerConv>(op_)
                                  : with_float_result<op::IntegerMatMul>(op_);
  return true;
}

// Dynamic quantisation multiplies by a scalar that the run computes, times the weights' scales.
bool Layer::absorb_row_scale(BinaryFunction function, Value other) {
  if (function != BinaryFunction::multiply || !is_integer() || operands_[Integer::row_scales] ||
      operands_[Integer::bias] || (affine_ && affine_->shifts())) {
    return false;
  }
  const auto is_scalar = [&](Value x) {
    return x.has_rank() && result_.has_rank() && x.rank() <= result_.rank() &&
           element_count(x.shape()) == 1;
  };
  for (size_t i = 0; i < 2 && is_binary(other, function); ++i) {
    if (is_scalar(operand(other, i)) && absorb_affine(function, operand(other, 1 - i), false)) {
      operands_[Integer::row_scales] = operand(other, i);
      return true;
    }
  }
  operands_[Integer::row_scales] = is_scalar(other) ? other : Value();
  return is_scalar(other);
}

bool Layer::absorb_affine(BinaryFunction function, Value other, bool other_first) {
  const std::optional<size_t> channels = foldable_channels();
  if (!channels || other.constant() == nullptr || other.rank() > result_.rank()) {
    return false;
  }
  Affine affine = affine_.value_or(Affine(*channels));
  if (!affine.append(function, *other.constant(), other_first)) {
    return false;
  }
  const bool only_shifts =
      function == BinaryFunction::add || (function == BinaryFunction::subtract && !other_first);
  const bool can_scale =
      has_scales() || (operands_[kWeights].constant() != nullptr && !op_.is<op::BlockMatMul>());
  if (!only_shifts && (!can_scale || (!is_integer() && operands_[kResidual]))) {
    return false;
  }
  affine_ = std::move(affine);
  return true;
}

bool Layer::absorb_residual(BinaryFunction function, Value other) {
  if (function != BinaryFunction::add || operands_[kResidual] || !same_shape(other, result_) ||
      !(op_.is<op::Conv>() || op_.is<op::MatMul>() || op_.is<op::BlockMatMul>())) {
    return false;
  }
  operands_[kResidual] = other;
  return true;
}

bool Layer::absorb_activation(const Activation& activation) {
  const std::optional<Op> op = activated(op_, activation);
  if (!op || !is_epilogue(activation.function)) {
    return false;
  }
  op_ = *op;
  return true;
}

bool Layer::is_integer() const {
  return op_.is<op::IntegerConv>() || op_.is<op::IntegerMatMul>();
}

// Whether a factor for each channel goes into a list of such, and not into weights.
bool Layer::has_scales() const {
  return op_.is<op::LayerNorm>() || op_.is<op::GroupNorm>() || is_integer();
}

size_t Layer::scaled_operand() const {
  return is_integer() ? size_t{Integer::column_scales} : kWeights;
}

size_t Layer::bias_operand() const {
  return is_integer() ? size_t{Integer::bias} : kBias;
}

// The size of the result's last axis, if the bias runs along it and can be rewritten.
std::optional<size_t> Layer::foldable_channels() const {
  if (!result_.has_rank() || result_.rank() == 0 || !result_.shape().back().is_known()) {
    return std::nullopt;
  }
  const auto channels = static_cast<size_t>(result_.shape().back().value());
  const auto is_foldable = [&](Value x) {
    return !x || (x.constant() != nullptr && is_per_channel(*x.constant(), channels));
  };
  const Value weights = operands_[scaled_operand()];
  const bool has_columns = !op_.is<op::MatMul>() || (weights.has_rank() && weights.rank() >= 2);
  const bool folds = channels > 0 && channels <= kMostChannels && has_columns &&
                     is_foldable(operands_[bias_operand()]) &&
                     (!has_scales() || is_foldable(weights));
  return folds ? std::optional(channels) : std::nullopt;
}

Affine::Channels Layer::weight_channels() const {
  const Constant& weights = *operands_[kWeights].constant();
  const Shape& shape = weights.shape();
  if (const auto* conv = op_.as<op::ConvTranspose>()) {
    return {.outer = shape[0], .groups = conv->groups};
  }
  if (const auto* matmul = op_.as<op::MatMul>()) {
    return {.outer = trivet::element_count(
                std::span(shape).first(shape.size() - (matmul->transpose_b ? 2 : 1)))};
  }
  return {};
}

Fusion Layer::fusion() const {
  const size_t scaled = scaled_operand();
  const size_t shifted = bias_operand();
  Values operands = operands_;
  std::optional<Constant> weights;
  std::optional<Constant> bias;
  const auto take = [&](size_t i) {
    return operands[i] ? std::exchange(operands[i], {}).constant() : nullptr;
  };
  if (affine_ && affine_->scales()) {
    weights = has_scales() ? Constant(affine_->scale_after(take(scaled)))
                           : affine_->scaled(*take(scaled), weight_channels());
  }
  if (affine_ && (operands[shifted] || affine_->shifts())) {
    bias = Constant(affine_->bias_after(take(shifted)));
  }
  return {operands, [=, op = op_](Values inputs) {
            Graph& graph = inputs[0].graph();
            inputs[scaled] = weights ? graph.constant(*weights) : inputs[scaled];
            inputs[shifted] = bias ? graph.constant(*bias) : inputs[shifted];
            return trivet::apply(op, inputs);
          }};
}

}  // namespace trivet::passes

// The `opencl` backend's rules for elementwise operators.
#include <algorithm>

#include "backend/opencl/rule.h"
#include "trivet/operators/elementwise.h"

namespace trivet::opencl {
namespace {

using enum BinaryFunction;

constexpr const char* kNoFunction = "it has no kernel for the function";

// Comparisons, and whatever is not on floats.
void emit_scalar(Emitter& emitter, BinaryFunction function, DataType dtype, const View& a,
                 const View& b, Location y) {
  const Walk walk = walk_over(emitter.result().shape, {a.strides, b.strides});
  emitter.emit({is_float(dtype) ? "compare" : "integer_arithmetic", {"elementwise.cl"}},
               Elementwise{.walk = walk, .function = code_of(function), .type = code_of(dtype)},
               walk.size, {a.location, b.location, y});
}

std::string decline_unary(Node node) {
  const bool is_not = node.op().as<op::Unary>()->activation.function == UnaryFunction::invert &&
                      node.input(0).dtype() == DataType::boolean;
  return is_not ? "" : float32_only(node);
}

void lower_unary(Emitter& emitter) {
  const Activation& activation = emitter.op().as<op::Unary>()->activation;
  const Shape& shape = emitter.result().shape;
  View x = dense(emitter.input(0), shape);
  const Location y = emitter.output_over({0});
  if (emitter.result().dtype == DataType::f32) {
    return emitter.arithmetic(add, shape, x, {{}, x.strides}, y, activation);
  }
  // What is left is "not x", or "not (x equals x)".
  if (activation.function == UnaryFunction::is_nan) {
    emit_scalar(emitter, equal, DataType::f32, x, x, y);
    x.location = y;
  }
  emit_scalar(emitter, equal, DataType::boolean, x, {emitter.zero(), Shape(shape.size())}, y);
}

std::string decline_binary(Node node) {
  const BinaryFunction function = node.op().as<op::Binary>()->function;
  const DataType dtype = node.input(0).dtype();
  const auto is_among = [&](std::initializer_list<BinaryFunction> list) {
    return std::ranges::count(list, function) > 0;
  };
  if (is_among({modulo, remainder, shift_left, shift_right}) || node.input(1).dtype() != dtype) {
    return kNoFunction;
  }
  if (is_float(dtype) || dtype == DataType::u64) {
    return float32_only(node);
  }
  return is_among({power, prelu}) ? kNoFunction : "";
}

void lower_binary(Emitter& emitter) {
  const op::Binary& binary = *emitter.op().as<op::Binary>();
  const Shape& shape = emitter.result().shape;
  const View a = emitter.broadcast(0, shape.size());
  const View b = emitter.broadcast(1, shape.size());
  const Location y = emitter.output_over({0, 1});
  if (emitter.result().dtype == DataType::f32) {
    emitter.arithmetic(binary.function, shape, a, b, y, binary.activation);
  } else {
    emit_scalar(emitter, binary.function, emitter.operand(0).dtype, a, b, y);
  }
}

void lower_select(Emitter& emitter) {
  const BoundValue& result = emitter.result();
  const View condition = emitter.broadcast(0, result.shape.size());
  const View a = emitter.broadcast(1, result.shape.size());
  const View b = emitter.broadcast(2, result.shape.size());
  emitter.emit({"choose", {"elementwise.cl"}},
               Copy{walk_over(result.shape, {condition.strides, a.strides, b.strides}),
                    element_bytes(result.dtype)},
               result.size,
               {condition.location, a.location, b.location, emitter.output_over({1, 2})});
}

std::string decline_cast(Node node) {
  const bool is_double =
      node.input(0).dtype() == DataType::f64 || node.output().dtype() == DataType::f64;
  return is_double ? "it has no float64 kernel for Cast" : "";
}

void lower_cast(Emitter& emitter) {
  const BoundValue& result = emitter.result();
  emitter.emit({"cast", {"elementwise.cl"}},
               Cast{narrow(result.size), code_of(emitter.operand(0).dtype), code_of(result.dtype)},
               result.size, {emitter.input(0), emitter.output()});
}

constexpr std::array kRules = {
    Rule{&op::Unary::kind, lower_unary, decline_unary},
    Rule{&op::Binary::kind, lower_binary, decline_binary},
    Rule{&op::Select::kind, lower_select},
    Rule{&op::Cast::kind, lower_cast, decline_cast},
};

}  // namespace

std::span<const Rule> elementwise_rules() {
  return kRules;
}

}  // namespace trivet::opencl

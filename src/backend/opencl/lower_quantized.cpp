// The `opencl` backend's rules for quantising, and for elementwise work and resizing on quantised
// data.
#include <cmath>

#include "backend/opencl/rule.h"

namespace trivet::opencl {
namespace {

Kernel kernel_called(const char* name) {
  return {name, {"quantized.cl"}};
}

void convert(Emitter& emitter, const char* name, const Quantization& quantization, DataType dtype) {
  const BoundValue& y = emitter.result();
  const int64_t pairs = std::ssize(quantization.scales);
  const size_t first = pairs == 1 ? 0 : normalize_axis(quantization.axis, y.shape.size()) + 1;
  emitter.emit(kernel_called(name),
               Conversion{narrow(y.size), narrow(product(y.shape, first, y.shape.size())),
                          narrow(pairs), rounding_of({dtype})},
               y.size,
               {emitter.input(0), emitter.attach(Tensor::from({pairs}, quantization.scales)),
                emitter.attach(Tensor::from({pairs}, quantization.zero_points)), emitter.output()});
}

void lower_quantize(Emitter& emitter) {
  const op::Quantize& quantize = *emitter.op().as<op::Quantize>();
  convert(emitter, "quantize", quantize.quantization, quantize.to);
}

void lower_dequantize(Emitter& emitter) {
  convert(emitter, "dequantize", emitter.op().as<op::Dequantize>()->quantization,
          emitter.operand(0).dtype);
}

void lower_dynamic_quantize(Emitter& emitter) {
  const int64_t size = emitter.result(0).size;
  const int64_t rows = emitter.result(1).size;
  const Location x = emitter.input(0);
  const Location scales = emitter.output(1);
  const Location zero_points = emitter.output(2);
  const bool symmetric = emitter.op().as<op::DynamicQuantize>()->symmetric;
  emitter.emit_teams(kernel_called("find_spacing"), DynamicQuantize{.symmetric = symmetric ? 1 : 0},
                     {rows, size / rows, 1}, {x, scales, zero_points});
  emitter.emit(kernel_called("quantize"),
               Conversion{narrow(size), narrow(size / rows), narrow(rows), rounding_of({})}, size,
               {x, scales, zero_points, emitter.output(0)});
}

void lower_binary(Emitter& emitter) {
  const op::IntegerBinary& binary = *emitter.op().as<op::IntegerBinary>();
  const Shape& shape = emitter.result().shape;
  const size_t second = emitter.has(1) ? 1 : 0;
  const auto term = [&](size_t operand, const op::Term& given) {
    return Term{code_of(emitter.operand(operand).dtype), given.zero_point, given.weight};
  };
  const Walk walk = walk_over(shape, {emitter.broadcast(0, shape.size()).strides,
                                      emitter.broadcast(second, shape.size()).strides});
  emitter.emit(kernel_called("integer_binary"),
               IntegerBinary{walk, term(0, binary.a), term(second, binary.b),
                             binary.product ? 1 : 0, binary.multiplier, rounding_of(binary.result)},
               count_quads(walk),
               {emitter.input(0), emitter.input(1), emitter.output_over({0, 1})});
}

void lower_lookup(Emitter& emitter) {
  const BoundValue& result = emitter.result();
  const DataType dtype = emitter.operand(0).dtype;
  emitter.emit(kernel_called("lookup"),
               Lookup{narrow(result.size), code_of(dtype), levels_of(dtype).low,
                      element_bytes(result.dtype)},
               result.size, {emitter.input(0), emitter.input(1), emitter.output_over({0})});
}

void lower_resize(Emitter& emitter) {
  const auto& [resize, rescaling] = *emitter.op().as<op::IntegerResize>();
  const BoundValue& x = emitter.operand(0);
  const int bits = op::IntegerResize::weight_bits(x.dtype);
  const std::vector<IntegerResizeAxis> axes =
      integer_resize_axes(resize, bits, x.shape, emitter.known(2), emitter.known(3));
  Shape strides = strides_of(x.shape);
  std::array<Shape, 2> steps = {Shape(strides.size()), Shape(strides.size())};
  std::array<Location, 2> tables;
  for (size_t i = 0; i < tables.size(); ++i) {
    std::vector<int32_t> table = {0, 0, 1, 0};  // an axis that stays as it is
    if (i < axes.size()) {
      const int64_t stride = std::exchange(strides[axes[i].axis], 0);
      steps[i][axes[i].axis] = 1;
      table.clear();
      for (const auto& [first, second, weight] : axes[i].samples) {
        table.insert(table.end(), {narrow(first * stride), narrow(second * stride),
                                   (1 << bits) - weight, weight});
      }
    }
    tables[i] = emitter.attach(Tensor::from({std::ssize(table)}, table));
  }
  Folding folding = folding_of(emitter, Reduction::sum, rescaling);
  folding.multiplier = std::ldexp(folding.multiplier, -bits * static_cast<int>(axes.size()));
  emitter.emit(
      kernel_called("integer_resize"),
      IntegerResize{walk_over(emitter.result().shape, {strides, steps[0], steps[1]}), folding},
      emitter.result().size, {emitter.input(0), tables[0], tables[1], emitter.output()});
}

constexpr std::array kRules = {
    Rule{&op::Quantize::kind, lower_quantize},
    Rule{&op::Dequantize::kind, lower_dequantize},
    Rule{&op::DynamicQuantize::kind, lower_dynamic_quantize},
    Rule{&op::IntegerBinary::kind, lower_binary},
    Rule{&op::Lookup::kind, lower_lookup},
    Rule{&op::IntegerResize::kind, lower_resize},
};

}  // namespace

std::span<const Rule> quantized_rules() {
  return kRules;
}

}  // namespace trivet::opencl

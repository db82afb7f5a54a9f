// The `opencl` backend's rules for reductions and normalisations.
#include <algorithm>

#include "backend/opencl/rule.h"
#include "base/integer.h"

namespace trivet::opencl {
namespace {

// A run is long enough to be worth its team, and an image has few enough for one team to join.
constexpr int64_t kLeastRunPixels = 256;
constexpr int64_t kMostRuns = 64;

// The first operand as [outer, count, inner].
Shape lines_along(const Emitter& emitter, int64_t axis) {
  const Shape& shape = emitter.operand(0).shape;
  const size_t middle = normalize_axis(axis, shape.size());
  return {product(shape, 0, middle), shape[middle], product(shape, middle + 1, shape.size())};
}

// Into how many equal parts to cut lines that are too few to fill the device. A part's sum of
// integers must be one that float32 holds exactly.
int64_t count_parts(const Shape& lines, DataType dtype, const Limits& limits) {
  constexpr int64_t kLinesInAGroup = 32;
  const int64_t groups = lines[0] * ceil_divide(lines[2], kLinesInAGroup);
  int64_t parts = std::min(4 * limits.compute_units / groups, lines[1] / kLeastRunPixels);
  while (parts > 1 && lines[1] % parts != 0) {
    --parts;
  }
  const bool pays = groups < limits.compute_units && parts > 1;
  return pays && (is_float(dtype) || (lines[1] / parts) << (8 * size_of(dtype)) <= 1 << 24) ? parts
                                                                                            : 1;
}

void reduce_axes(Emitter& emitter, const op::Reduce& reduce, const op::Rescaling& rescaling) {
  const std::vector<bool> reduced =
      reduced_axes(emitter.operand(0).shape.size(), emitter.known(1), reduce.empty_is_none);
  emit_reduction(emitter, emitter.gather_axes(reduced),
                 folding_of(emitter, reduce.reduction, rescaling));
}

std::string decline_reduce(Node node) {
  return decline_folding(node, node.op().as<op::Reduce>()->reduction);
}

void lower_reduce(Emitter& emitter) {
  reduce_axes(emitter, *emitter.op().as<op::Reduce>(), {.result = {emitter.result().dtype}});
}

void lower_integer_reduce(Emitter& emitter) {
  const op::IntegerReduce& reduce = *emitter.op().as<op::IntegerReduce>();
  reduce_axes(emitter, reduce.reduce, reduce.rescaling);
}

std::string decline_arg_extreme(Node node) {
  return decline_folding(node, Reduction::maximum);
}

void lower_arg_extreme(Emitter& emitter) {
  const op::ArgExtreme& extreme = *emitter.op().as<op::ArgExtreme>();
  emitter.emit_teams({"arg_extreme", {"reduction.cl"}},
                     ArgExtreme{.type = code_of(emitter.operand(0).dtype),
                                .largest = extreme.largest ? 1 : 0,
                                .last_of_equals = extreme.last_of_equals ? 1 : 0},
                     lines_along(emitter, extreme.axis), {emitter.input(0), emitter.output()});
}

void lower_softmax(Emitter& emitter) {
  const op::Softmax& softmax = *emitter.op().as<op::Softmax>();
  emitter.emit_teams(
      {"softmax", {"normalization.cl"}}, Softmax{.logarithm = softmax.logarithm ? 1 : 0},
      lines_along(emitter, softmax.axis), {emitter.input(0), emitter.output_over({0})});
}

void lower_integer_softmax(Emitter& emitter) {
  const op::IntegerSoftmax& softmax = *emitter.op().as<op::IntegerSoftmax>();
  emitter.emit_teams({"integer_softmax", {"quantized.cl"}},
                     IntegerSoftmax{.type = code_of(emitter.operand(0).dtype),
                                    .multiplier = softmax.multiplier,
                                    .rounding = rounding_of(softmax.result)},
                     lines_along(emitter, -1),
                     {emitter.input(0), emitter.input(1), emitter.output()});
}

void lower_layer_norm(Emitter& emitter) {
  enum Operand : size_t { data, scale, bias };
  const op::LayerNorm& norm = *emitter.op().as<op::LayerNorm>();
  const Shape& shape = emitter.operand(data).shape;
  const size_t axis = normalize_axis(norm.axis, shape.size());
  const bool fused = emitter.is_one_row(scale, axis) && emitter.is_one_row(bias, axis);
  const Location y = emitter.output_over({data});
  emitter.emit_teams({"layer_norm", {"normalization.cl"}},
                     LayerNorm{.epsilon = norm.epsilon, .centred = norm.centred ? 1 : 0},
                     {product(shape, 0, axis), product(shape, axis, shape.size()), 1},
                     {emitter.input(data), fused ? emitter.input(scale) : Location{},
                      fused ? emitter.input(bias) : Location{}, y});
  for (const Operand operand : {scale, bias}) {
    if (!fused && emitter.has(operand)) {
      emitter.arithmetic(operand == scale ? BinaryFunction::multiply : BinaryFunction::add, shape,
                         dense(y, shape), emitter.broadcast(operand, shape.size()), y);
    }
  }
}

void lower_group_norm(Emitter& emitter) {
  const op::GroupNorm& norm = *emitter.op().as<op::GroupNorm>();
  const Shape& shape = emitter.operand(0).shape;
  const int64_t channels = shape.back();
  const int64_t pixels = product(shape, 1, shape.size() - 1);
  const int64_t groups = norm.groups == 0 ? channels : norm.groups;
  const int64_t run_pixels = std::max(kLeastRunPixels, ceil_divide(pixels, kMostRuns));
  const int64_t runs = ceil_divide(pixels, run_pixels);
  const GroupNorm parameters{.shaping = shaping_of(norm.activation),
                             .size = narrow(emitter.result().size),
                             .pixels = narrow(pixels),
                             .channels = narrow(channels),
                             .runs = narrow(runs),
                             .run_pixels = narrow(run_pixels),
                             .group_channels = narrow(channels / groups),
                             .epsilon = norm.epsilon};
  const Variant variant{"group_norm.cl", option_for(norm.activation)};
  const Location x = emitter.input(0);
  const Location moments = emitter.temporary({shape[0], runs, channels, 2});
  const Location joined = emitter.temporary({shape[0], groups, 2});
  emitter.emit_teams({"channel_moments", variant}, parameters,
                     {shape[0] * runs, std::min(pixels, run_pixels), channels}, {x, moments});
  emitter.emit_teams({"group_moments", variant}, parameters,
                     {shape[0] * groups, runs * channels / groups, 1}, {moments, joined});
  emitter.emit({"group_norm", variant}, parameters, parameters.size,
               {x, joined, emitter.input(1), emitter.input(2), emitter.output_over({0})});
}

constexpr std::array kRules = {
    Rule{&op::Reduce::kind, lower_reduce, decline_reduce},
    Rule{&op::IntegerReduce::kind, lower_integer_reduce},
    Rule{&op::ArgExtreme::kind, lower_arg_extreme, decline_arg_extreme},
    Rule{&op::Softmax::kind, lower_softmax, float32_only},
    Rule{&op::IntegerSoftmax::kind, lower_integer_softmax},
    Rule{&op::LayerNorm::kind, lower_layer_norm, float32_only},
    Rule{&op::GroupNorm::kind, lower_group_norm, float32_only},
};

}  // namespace

std::span<const Rule> reduction_rules() {
  return kRules;
}

std::string decline_folding(Node node, Reduction reduction) {
  const DataType dtype = node.input(0).dtype();
  const bool picks = reduction == Reduction::maximum || reduction == Reduction::minimum;
  return picks && is_integer(dtype) && size_of(dtype) <= 2 ? "" : float32_only(node);
}

Folding folding_of(const Site& site, Reduction reduction, const op::Rescaling& rescaling) {
  return {.reduction = code_of(reduction),
          .type = code_of(site.operand(0).dtype),
          .zero_point = rescaling.zero_point,
          .multiplier = rescaling.multiplier,
          .rounding = rounding_of(rescaling.result)};
}

void emit_reduction(Emitter& emitter, const Array& x, const Folding& folding) {
  const DataType dtype = emitter.operand(0).dtype;
  const Kernel kernel{is_float(dtype) ? "reduce" : "integer_reduce", {"reduction.cl"}};
  const int64_t parts = count_parts(x.shape, dtype, emitter.turn().hardware().limits);
  if (parts == 1) {
    return emitter.emit_teams(kernel, Reduce{.folding = folding}, x.shape,
                              {x.location, emitter.output()});
  }
  // Floats fold the same way twice. Integer sums stay exact in between, and are scaled once.
  Folding first = folding;
  Folding second = folding;
  const bool is_mean = folding.reduction == code_of(Reduction::mean);
  if (!is_float(dtype) && (is_mean || folding.reduction == code_of(Reduction::sum))) {
    first = {code_of(Reduction::sum), folding.type, folding.zero_point, 1,
             rounding_of({DataType::i32})};
    second = {code_of(Reduction::sum), code_of(DataType::i32), 0,
              folding.multiplier / static_cast<float>(is_mean ? x.shape[1] : 1), folding.rounding};
  }
  const Shape middle = {x.shape[0], parts, x.shape[2]};
  const Location folded = emitter.temporary(middle);
  emitter.emit_teams(kernel, Reduce{.folding = first},
                     {x.shape[0] * parts, x.shape[1] / parts, x.shape[2]}, {x.location, folded});
  emitter.emit_teams(kernel, Reduce{.folding = second}, middle, {folded, emitter.output()});
}

}  // namespace trivet::opencl

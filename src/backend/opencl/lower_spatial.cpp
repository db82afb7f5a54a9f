// The `opencl` backend's rules for convolutions and pools.
#include <algorithm>

#include "backend/opencl/layers.h"
#include "backend/opencl/rule.h"

namespace trivet::opencl {
namespace {

constexpr size_t kMostSpatialAxes = 3;
constexpr const char* kTooManyAxes = "it may have more than three spatial axes";

std::string decline_axes(Node node) {
  const bool fits = node.input(1).has_rank() && node.input(1).rank() <= kMostSpatialAxes + 2;
  return fits ? "" : kTooManyAxes;
}

std::string decline_float_convolution(Node node) {
  return decline_axes(node).empty() ? float32_only(node) : kTooManyAxes;
}

op::Conv geometry_of(const Op& op) {
  const auto* integer = op.as<op::IntegerConv>();
  return integer != nullptr ? op::Conv{integer->window, integer->groups} : *op.as<op::Conv>();
}

bool is_depthwise(int64_t groups, const Shape& weights) {
  return groups > 1 && weights[0] == groups && weights[1] == 1;
}

// As [groups, taps, inputs, outputs], or [taps, channels].
Arrangement arrange_convolution(const Op& op, const Shape& weights) {
  const int64_t groups = geometry_of(op).groups;
  const int64_t taps = product(weights, 2, weights.size());
  return is_depthwise(groups, weights)
             ? Arrangement{{groups, taps}, {1, 0}}
             : Arrangement{{groups, weights[0] / groups, weights[1], taps}, {0, 3, 2, 1}};
}

void lower_convolution(Emitter& emitter) {
  const op::Conv conv = geometry_of(emitter.op());
  const Shape& weights = emitter.operand(1).shape;
  const Arrangement arrangement = arrange_convolution(emitter.op(), weights);
  const Windows windows = windows_of(emitter, window_axes(conv, emitter.operand(0).shape, weights));
  if (is_depthwise(conv.groups, weights)) {
    return emit_depthwise(emitter, windows, whole_call(emitter, arrangement, false));
  }
  const ProductSize size{.rows = emitter.result().size / weights[0],
                         .columns = weights[0] / conv.groups,
                         .depth = product(weights, 1, weights.size())};
  const Walk groups =
      walk_over({conv.groups}, {{weights[1]}, {size.depth * size.columns}, {size.columns}});
  Product parameters =
      matrix_product(groups, size, {conv.groups * weights[1], size.columns, weights[0]});
  parameters.volume = windows.volume;
  parameters.channels = narrow(weights[1]);
  LayerCall call = whole_call(emitter, arrangement);
  call.layer.rows_in_entry = parameters.rows / windows.images;
  emit_product(emitter, parameters, std::move(call));
}

// As [inputs, taps, a group's outputs].
Arrangement arrange_transposed(const Op& /*op*/, const Shape& weights) {
  return {{weights[0], weights[1], product(weights, 2, weights.size())}, {0, 2, 1}};
}

// Each input pixel's part for every tap comes first, so that no stride makes it multiply zeros.
void lower_transposed(Emitter& emitter) {
  const op::ConvTranspose& conv = *emitter.op().as<op::ConvTranspose>();
  const Shape& shape = emitter.operand(0).shape;
  const Shape& weights = emitter.operand(1).shape;
  const ProductSize size{.rows = product(shape, 0, shape.size() - 1),
                         .columns = product(weights, 1, weights.size()),
                         .depth = weights[0] / conv.groups};
  const Location parts = emitter.temporary({size.rows, conv.groups, size.columns});
  const Walk groups =
      walk_over({conv.groups}, {{size.depth}, {size.depth * size.columns}, {size.columns}});
  emit_product(emitter,
               matrix_product(groups, size, {weights[0], size.columns, conv.groups * size.columns}),
               weighted_call(emitter, arrange_transposed(emitter.op(), weights), parts));
  const Windows windows = windows_of(emitter, window_axes(conv, shape, weights));
  emitter.emit({"overlap_add", {"overlap.cl", option_for(conv.activation)}},
               OverlapAdd{windows, shaping_of(conv.activation), narrow(weights[1])},
               count_spots(windows, 1), {parts, emitter.input(2), emitter.output()});
}

void emit_pool(Emitter& emitter, const op::Pool& pool, const op::Rescaling& rescaling) {
  const Shape& shape = emitter.operand(0).shape;
  const std::vector<WindowAxis> axes = window_axes(pool, shape);
  const Folding folding = folding_of(emitter, pool.reduction, rescaling);
  const auto is_whole = [](const WindowAxis& axis) {
    return axis.output == 1 && axis.kernel == axis.input && axis.dilation == 1 &&
           axis.pad_begin == 0;
  };
  if (std::ranges::all_of(axes, is_whole)) {  // it has too few results to give each an item
    const Shape lines = {shape.front(), element_count(pool.kernel), shape.back()};
    return emit_reduction(emitter, {emitter.input(0), lines}, folding);
  }
  const Windows windows = windows_of(emitter, axes);
  emitter.emit({is_float(emitter.result().dtype) ? "pool" : "integer_pool", {"pool.cl"}},
               Pool{windows, folding, pool.count_padding ? 1 : 0}, count_spots(windows, 4),
               {emitter.input(0), emitter.output()});
}

std::string decline_pool(Node node) {
  const op::Pool& pool = *node.op().as<op::Pool>();
  return pool.kernel.size() > kMostSpatialAxes ? kTooManyAxes
                                               : decline_folding(node, pool.reduction);
}

void lower_pool(Emitter& emitter) {
  emit_pool(emitter, *emitter.op().as<op::Pool>(), {.result = {emitter.result().dtype}});
}

std::string decline_integer_pool(Node node) {
  return node.op().as<op::IntegerPool>()->pool.kernel.size() > kMostSpatialAxes ? kTooManyAxes : "";
}

void lower_integer_pool(Emitter& emitter) {
  const op::IntegerPool& pool = *emitter.op().as<op::IntegerPool>();
  emit_pool(emitter, pool.pool, pool.rescaling);
}

constexpr std::array kRules = {
    Rule{&op::Conv::kind, lower_convolution, decline_float_convolution, arrange_convolution},
    Rule{&op::IntegerConv::kind, lower_convolution, decline_axes, arrange_convolution},
    Rule{&op::ConvTranspose::kind, lower_transposed, decline_float_convolution, arrange_transposed},
    Rule{&op::Pool::kind, lower_pool, decline_pool},
    Rule{&op::IntegerPool::kind, lower_integer_pool, decline_integer_pool},
};

}  // namespace

std::span<const Rule> spatial_rules() {
  return kRules;
}

}  // namespace trivet::opencl

// The `cpu` backend's rules for integer products and convolutions.
#include <algorithm>

#include "backend/cpu/integer_layer.h"
#include "backend/cpu/integer_packing.h"
#include "backend/cpu/rule.h"
#include "backend/cpu/tiling.h"
#include "backend/cpu/windows.h"
#include "backend/cpu/winograd.h"
#include "base/elements.h"
#include "ops/inference.h"

namespace trivet::cpu {
namespace {

using Operand = op::IntegerLayer;

// The weights as they were packed at compile, or as each run packs them from `source`.
template <class Source>
Location packed_weights(Emitter& emitter, const kernels::PackIntegers& packing,
                        const Source& source) {
  if (emitter.has_packed()) {
    return emitter.packed() + IntegerHeader::kBytes;
  }
  const Location packed =
      emitter.temporary({packing.matrices, packing.panels.bytes()}, DataType::i8);
  emitter.emit(packing, {source(), packed});
  return packed;
}

template <class Kernel>
void lower_with(Emitter& emitter, Kernel kernel, LayerPlan plan) {
  plan.emit = [&](const kernels::IntegerLayer& layer, const kernels::Locations& operands) {
    kernel.layer = layer;
    emitter.emit(kernel, operands);
  };
  lower_layer(emitter, plan);
}

// Halves the first of those sizes that can be, until the kernel's scratch fits the target's.
template <class Kernel>
void fit_scratch(const Target& target, const Kernel& kernel,
                 std::initializer_list<std::pair<int64_t*, int64_t>> sizes_and_multiples) {
  for (const auto& [size, multiple] : sizes_and_multiples) {
    while (*size > multiple &&
           kernel.footprint().scratch_floats > target.scratch_bytes / int64_t{sizeof(float)}) {
      *size = round_up(*size / 2, multiple);
    }
  }
}

// Cuts the kernel's work into tasks, and lowers the layer onto it.
void lower_onto(Emitter& emitter, kernels::IntegerConvolution kernel, LayerPlan plan) {
  if (emitter.has_packed()) {
    kernel.panels = IntegerHeader::of(emitter.packed_form(), kernel.panels).panels;
  }
  const kernels::Volume& volume = kernel.volume;
  const int64_t width = volume.x.output;
  const kernels::Tiling tiling =
      tile_integer_product(emitter,
                           {.batch = volume.images * volume.z.output * kernel.groups,
                            .rows = volume.y.output * width,
                            .columns = kernel.panels.columns,
                            .depth = kernel.panels.depth()},
                           kernel.panels.factors);
  kernel.channels = kernel.panels.run / volume.x.kernel;
  kernel.columns = tiling.columns;
  kernel.lines = {volume.y.output, ceil_divide(volume.y.output, tiling.rows.pieces())};
  kernel.pixels = {width, kernel.lines.piece > 1 ? width : std::min(width, tiling.rows.piece)};
  fit_scratch(emitter.target(), kernel,
              {{&kernel.lines.piece, 1},
               {&kernel.pixels.piece, 1},
               {&kernel.columns.piece, kernel.panels.layout.width}});
  lower_with(emitter, kernel, std::move(plan));
}

kernels::PackIntegers packing_of(const op::IntegerMatMul& matmul, const Shape& shape,
                                 DataType dtype, const Target& target) {
  const int64_t depth = shape[shape.size() - (matmul.transpose_b ? 1 : 2)];
  const int64_t columns = shape[shape.size() - (matmul.transpose_b ? 2 : 1)];
  return {.panels = {target.panels(), target.factors(), 1, depth, columns},
          .matrices = product(shape, 0, shape.size() - 2),
          .inputs = depth,
          .input_stride = matmul.transpose_b ? 1 : columns,
          .column_stride = matmul.transpose_b ? depth : 1,
          .is_unsigned = dtype == DataType::u8};
}

std::string decline_matmul(Node node) {
  const Value x = node.input(Operand::data);
  return decline_layer(node, node.op().as<op::IntegerMatMul>()->activation,
                       x.has_rank() ? x.shape().back() : Dim::unknown());
}

PackedOperand pack_matmul(Node node, const Packer& packer) {
  const Constant* weights = node.input(Operand::weights).constant();
  if (weights == nullptr) {
    return {};
  }
  const kernels::PackIntegers packing = packing_of(
      *node.op().as<op::IntegerMatMul>(), weights->shape(), weights->dtype(), packer.target);
  return {Operand::weights,
          packing.matrices == 1 ? pack_integers(packer, *weights, packing) : Form{}};
}

void lower_matmul(Emitter& emitter) {
  const op::IntegerMatMul& matmul = *emitter.op().as<op::IntegerMatMul>();
  const BoundValue& weights = emitter.operand(Operand::weights);
  const Shape& result = emitter.result().shape;
  const auto with_batch = [&](const Shape& matrix) {
    Shape shape = result;
    std::copy(matrix.end() - 2, matrix.end(), shape.end() - 2);
    return shape;
  };
  // With one matrix of weights, the whole batch is rows of one product.
  const bool shared = product(weights.shape, 0, weights.shape.size() - 2) == 1;
  const Shape weights_shape = shared ? weights.shape : with_batch(weights.shape);
  const Shape data_shape = with_batch(emitter.operand(Operand::data).shape);
  const kernels::PackIntegers packing =
      packing_of(matmul, weights_shape, weights.dtype, emitter.target());
  const int64_t rows = emitter.result().size / result.back() / packing.matrices;
  lower_onto(
      emitter,
      {.volume = {.images = packing.matrices, .x = {.input = rows, .output = rows}},
       .panels = packing.panels,
       .weights_per_image = true},
      {.result = matmul.result,
       .activation = matmul.activation,
       .data = emitter.expanded(Operand::data, data_shape),
       .data_size = element_count(data_shape),
       .weights = packed_weights(emitter, packing,
                                 [&] { return emitter.expanded(Operand::weights, weights_shape); }),
       .row_shape = {result.begin(), result.end() - 1}});
}

kernels::PackIntegers packing_of(const op::IntegerConv& conv, const Shape& shape, DataType dtype,
                                 const Target& target) {
  const int64_t taps = product(shape, 2, shape.size());
  return {.panels = {target.panels(), target.factors(), taps / shape.back(),
                     shape.back() * shape[1], shape[0] / conv.groups},
          .matrices = conv.groups,
          .inputs = shape[1],
          .tap_stride = 1,
          .input_stride = taps,
          .column_stride = taps * shape[1],
          .is_unsigned = dtype == DataType::u8};
}

bool is_depthwise(const op::IntegerConv& conv, const Shape& weights) {
  return conv.groups > 1 && weights[1] == 1 && weights.size() <= 4;
}

std::vector<int64_t> zero_points_in(const Tensor* tensor) {
  return tensor != nullptr ? read_elements<int64_t>(*tensor) : std::vector<int64_t>{0};
}

// Weights less their zero point fit a byte only where that is in the middle of their type.
kernels::DepthwiseWeights depthwise_form(const Shape& shape, DataType dtype,
                                         const std::vector<int64_t>& zero_points,
                                         const Target& target) {
  const int64_t middle = dtype == DataType::u8 ? 128 : 0;
  const bool fit = std::ranges::count(zero_points, middle) == std::ssize(zero_points);
  return {.factors = fit ? target.lane_factors() : kernels::Factors::words,
          .kernel = {shape.size() == 4 ? shape[2] : 1, shape.back()},
          .channels = shape[0]};
}

bool can_slide(const op::Window& window, const Shape& weights) {
  const auto axis = [&](size_t i) {
    return kernels::Axis{.kernel = weights[2 + i],
                         .stride = window.strides.empty() ? 1 : window.strides[i],
                         .dilation = window.dilations.empty() ? 1 : window.dilations[i]};
  };
  return weights.size() == 4 && kernels::can_slide(axis(0), axis(1), weights[0]);
}

bool has_one_data_zero_point(Node node) {
  const Value zero = node.input(Operand::data_zero_points);
  return !zero || (zero.has_rank() && trivet::product(zero.shape()) == 1);
}

std::string decline_conv(Node node) {
  const Value weights = node.input(Operand::weights);
  if (!weights.has_rank() || weights.rank() > 5) {
    return "it may have more than three spatial axes";
  }
  return decline_layer(node, node.op().as<op::IntegerConv>()->activation,
                       trivet::product(std::span(weights.shape()).subspan(1)));
}

PackedOperand pack_conv(Node node, const Packer& packer) {
  const op::IntegerConv& conv = *node.op().as<op::IntegerConv>();
  const Constant* weights = node.input(Operand::weights).constant();
  const Value zero = node.input(Operand::weights_zero_points);
  if (weights == nullptr || weights->size() == 0 || (zero && zero.constant() == nullptr)) {
    return {};
  }
  const Shape& shape = weights->shape();
  const Tensor tensor = zero ? zero.constant()->read() : Tensor();
  const std::vector<int64_t> zero_points = zero_points_in(zero ? &tensor : nullptr);
  const Levels all = levels_of(weights->dtype());
  if (std::ranges::min(zero_points) < all.low || std::ranges::max(zero_points) > all.high) {
    return {};  // weights less such a zero point would not fit the forms below
  }
  if (is_depthwise(conv, shape)) {
    const kernels::DepthwiseWeights form =
        depthwise_form(shape, weights->dtype(), zero_points, packer.target);
    const bool slides = form.factors == kernels::Factors::words &&
                        packer.target.has_float_vectors() && can_slide(conv.window, shape);
    return {Operand::weights, slides ? pack_byte_depthwise(packer, *weights, zero_points)
                                     : pack_integer_depthwise(packer, *weights, zero_points, form)};
  }
  const bool winograd =
      has_one_data_zero_point(node) && prefers_integer_winograd(node, packer.target);
  return {Operand::weights,
          pack_integers(packer, *weights, packing_of(conv, shape, weights->dtype(), packer.target),
                        winograd ? zero_points : std::vector<int64_t>{})};
}

void lower_depthwise(Emitter& emitter, const kernels::Volume& volume, LayerPlan plan) {
  const BoundValue& x = emitter.operand(Operand::data);
  const BoundValue& weights = emitter.operand(Operand::weights);
  const kernels::DepthwiseWeights form =
      depthwise_form(weights.shape, weights.dtype,
                     zero_points_in(emitter.known(Operand::weights_zero_points)), emitter.target());
  // A channel with several filters is repeated for each.
  if (const int64_t filters = form.channels / x.shape.back(); filters > 1) {
    const Shape shape = {x.size, filters};
    plan.data = emitter.temporary(shape, x.dtype);
    plan.data_size *= filters;
    emitter.copy(shape, x.dtype, {emitter.input(Operand::data), {1, 0}}, dense(plan.data, shape));
  }
  plan.weights = emitter.packed();
  plan.weights_centred = true;
  const int64_t cost = form.channels * (1 + (form.taps() / 4));
  if (emitter.packed_form().dtype() == DataType::f32) {
    return lower_with(
        emitter,
        kernels::ByteDepthwise{.volume = volume, .pixels = split_lines(emitter, volume, cost)},
        std::move(plan));
  }
  // The lanes stay in the first-level cache, unless most would then be made for the overlap.
  constexpr int64_t kLanesAtOnce = 4096;
  const int64_t reach = (volume.x.kernel - 1) * volume.x.dilation;
  const int64_t columns = std::max(kLanesAtOnce / (form.bands() * form.channels), 8 * reach);
  const int64_t stretch =
      std::min(round_up<int64_t>(1 + (columns / volume.x.stride), 4), volume.x.output);
  const int64_t lines = std::max<int64_t>(columns / ((stretch * volume.x.stride) + reach), 1);
  kernels::IntegerDepthwise kernel{
      .volume = volume,
      .weights = form,
      .pixels = split_pixels(emitter, volume, cost),
      .stretch = stretch,
      .lines = stretch == volume.x.output ? std::min(lines, volume.y.output) : 1};
  fit_scratch(emitter.target(), kernel, {{&kernel.lines, 1}, {&kernel.stretch, 1}});
  lower_with(emitter, kernel, std::move(plan));
}

void lower_conv(Emitter& emitter) {
  const op::IntegerConv& conv = *emitter.op().as<op::IntegerConv>();
  const BoundValue& x = emitter.operand(Operand::data);
  const BoundValue& weights = emitter.operand(Operand::weights);
  kernels::Volume volume = make_volume(
      x.shape[0], window_axes(op::Conv{conv.window, conv.groups}, x.shape, weights.shape));
  LayerPlan plan{.result = conv.result,
                 .activation = conv.activation,
                 .data = emitter.input(Operand::data),
                 .data_size = x.size,
                 .row_shape = {x.shape[0]}};
  if (emitter.has_packed() && is_depthwise(conv, weights.shape)) {
    return lower_depthwise(emitter, volume, plan);
  }
  if (volume.is_pointwise()) {
    volume = {.images = 1, .x = {.input = volume.input_pixels(), .output = volume.input_pixels()}};
  }
  const kernels::PackIntegers packing =
      packing_of(conv, weights.shape, weights.dtype, emitter.target());
  plan.weights = packed_weights(emitter, packing, [&] { return emitter.input(Operand::weights); });
  if (emitter.has_packed()) {
    if (const auto header = IntegerHeader::of(emitter.packed_form(), packing.panels);
        header.winograd) {
      plan.weights_centred = true;
      return lower_with(emitter, plan_winograd(emitter, volume, header.panels), std::move(plan));
    }
  }
  lower_onto(emitter, {.volume = volume, .groups = conv.groups, .panels = packing.panels}, plan);
}

constexpr std::array kRules = {
    Rule{&op::IntegerMatMul::kind, lower_matmul, decline_matmul, pack_matmul},
    Rule{&op::IntegerConv::kind, lower_conv, decline_conv, pack_conv},
};

}  // namespace

std::span<const Rule> integer_layer_rules() {
  return kRules;
}

}  // namespace trivet::cpu

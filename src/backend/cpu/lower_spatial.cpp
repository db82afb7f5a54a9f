// The `cpu` backend's rules for float convolutions.
#include <algorithm>

#include "backend/cpu/packing.h"
#include "backend/cpu/rule.h"
#include "backend/cpu/tiling.h"
#include "backend/cpu/windows.h"
#include "backend/cpu/winograd.h"

namespace trivet::cpu {
namespace {

template <Operator T>
std::string decline_convolution(Node node) {
  const bool fits = node.input(1).has_rank() && node.input(1).rank() <= 5;
  return fits ? float32_with_activation<T>(node) : "it may have more than three spatial axes";
}

PackedOperand pack_conv(Node node, const Packer& packer) {
  const op::Conv& conv = *node.op().as<op::Conv>();
  if (node.input(1).constant() == nullptr) {
    return {};
  }
  const Constant& weights = *node.input(1).constant();
  if (const int64_t tile = choose_winograd_tile(node, packer.target); tile > 0) {
    return {1, pack_winograd(packer, weights, tile, packer.target.panels())};
  }
  return {1, is_depthwise(conv, weights.shape())
                 ? pack_depthwise(packer, weights)
                 : pack_convolution(packer, weights, conv.groups,
                                    packer.target.relaxed_panels(weights.shape()[1]))};
}

// Has each run copy weights that are not constant into the form that `pack_conv` gives.
Location pack_at_run(Emitter& emitter, const op::Conv& conv) {
  const Shape& shape = emitter.operand(1).shape;
  const int64_t taps = product(shape, 2, shape.size());
  if (is_depthwise(conv, shape)) {
    const Shape by_tap = {taps, conv.groups};
    const Location packed = emitter.temporary(by_tap);
    emitter.copy(by_tap, DataType::f32, {emitter.input(1), {1, taps}}, dense(packed, by_tap));
    return packed;
  }
  const int64_t inputs = shape[1];
  const kernels::Panels panels{emitter.target().panels(), taps * inputs, shape[0] / conv.groups};
  const Shape whole = {conv.groups * panels.size()};
  const Location packed = emitter.temporary(whole);
  const View zero{emitter.attach(Tensor::zeros(DataType::f32, {})), {0}};
  emitter.copy(whole, DataType::f32, zero, {packed, {1}});
  for (int64_t column = 0; column < panels.columns; column += panels.layout.width) {
    const int64_t width = panels.width(column);
    const int64_t offset = column * panels.depth * int64_t{sizeof(float)};
    emitter.copy(
        {conv.groups, taps, inputs, std::min(width, panels.columns - column)}, DataType::f32,
        {emitter.input(1) + offset, {panels.columns * panels.depth, 1, taps, panels.depth}},
        {packed + offset, {panels.size(), inputs * width, width, 1}});
  }
  return packed;
}

// The product of each group's channels of every input pixel with that group's packed matrix.
kernels::MatMul pixelwise_product(const Emitter& emitter, const ProductShape& shape) {
  const kernels::Panels panels{emitter.layout(), shape.depth, shape.columns};
  kernels::MatMul kernel{.batch = {.depth = 1},
                         .tiling = tile_product(emitter, shape),
                         .layout = panels.layout,
                         .left_stride = shape.batch * shape.depth,
                         .output_stride = shape.batch * shape.columns};
  kernel.batch.loops[0] = {shape.batch, {shape.depth, panels.size(), shape.columns}};
  return kernel;
}

// The weights must stay in cache, and the lines be long beside their borders, which go one by one.
bool is_direct(const kernels::Volume& volume, const ProductShape& shape, const Target& target) {
  const int64_t borders = ceil_divide(volume.x.kernel - 1, volume.x.stride);
  return shape.batch == 1 && volume.z.input == 1 && volume.z.output == 1 && volume.z.kernel == 1 &&
         volume.z.pad == 0 && volume.x.dilation == 1 &&
         volume.x.output >= 12 * std::max<int64_t>(borders, 2) && shape.depth > 0 &&
         shape.depth * shape.columns <= target.l2_bytes / 16;
}

void lower_conv(Emitter& emitter) {
  const op::Conv& conv = *emitter.op().as<op::Conv>();
  const Shape& shape = emitter.operand(0).shape;
  const Shape& weights = emitter.operand(1).shape;
  const kernels::Volume volume = make_volume(shape[0], window_axes(conv, shape, weights));
  const Location x = emitter.input(0);
  const Location packed = emitter.has_packed() ? emitter.packed() : pack_at_run(emitter, conv);
  const Location bias = emitter.input(2);
  const Location residual = emitter.input(3);
  const Location y = emitter.output_over({3});

  if (is_depthwise(conv, weights)) {
    const auto split = can_slide(volume.y, volume.x, conv.groups) ? split_lines : split_pixels;
    emitter.emit(kernels::Depthwise{.volume = volume,
                                    .channels = conv.groups,
                                    .pixels = split(emitter, volume,
                                                    conv.groups * (1 + (volume.taps() / 4))),
                                    .activation = conv.activation},
                 {x, packed, bias, residual, y});
    return;
  }

  if (emitter.has_packed() && emitter.packed_form().shape().size() == 3) {
    kernels::Winograd kernel =
        plan_winograd(emitter, volume, weights, emitter.packed_form().shape()[0] - 2);
    kernel.activation = conv.activation;
    return emitter.emit(kernel, {x, packed, bias, residual, y});
  }

  const ProductShape product{.batch = conv.groups,
                             .rows = volume.output_pixels(),
                             .columns = weights[0] / conv.groups,
                             .depth = volume.taps() * weights[1]};
  if (volume.is_pointwise() && conv.groups == 1) {
    kernels::MatMul kernel = pixelwise_product(emitter, product);
    kernel.activation = conv.activation;
    emitter.emit(kernel, {x, packed, y, bias, residual});
  } else if (!emitter.layout().bf16 && is_direct(volume, product, emitter.target())) {
    const auto cost = static_cast<int64_t>(kCostOfMultiplyAdd *
                                           kernels::times(product.depth + 8, product.columns));
    emitter.emit(kernels::DirectConvolution{.volume = volume,
                                            .panels = {emitter.target().panels(), product.depth,
                                                       product.columns},
                                            .pixels = split_pixels(emitter, volume, cost),
                                            .activation = conv.activation},
                 {x, packed, bias, residual, y});
  } else {
    emitter.emit(kernels::Convolution{.volume = volume,
                                      .groups = conv.groups,
                                      .tiling = tile_product(emitter, product),
                                      .layout = emitter.layout(),
                                      .activation = conv.activation},
                 {x, packed, bias, residual, y});
  }
}

std::string decline_conv_transpose(Node node) {
  return node.input(1).constant() == nullptr ? "the weights are not constant"
                                             : decline_convolution<op::ConvTranspose>(node);
}

PackedOperand pack_conv_transpose(Node node, const Packer& packer) {
  const int64_t groups = node.op().as<op::ConvTranspose>()->groups;
  const Constant& weights = *node.input(1).constant();
  return {1,
          pack_transposed_convolution(packer, weights, groups,
                                      packer.target.relaxed_panels(weights.shape()[0] / groups))};
}

void lower_conv_transpose(Emitter& emitter) {
  const op::ConvTranspose& conv = *emitter.op().as<op::ConvTranspose>();
  const Shape& shape = emitter.operand(0).shape;
  const Shape& weights = emitter.operand(1).shape;
  const kernels::Volume volume = make_volume(shape[0], window_axes(conv, shape, weights));
  const int64_t channels = emitter.result().shape.back();
  const Location contributions =
      emitter.temporary({volume.input_pixels(), volume.taps(), channels});
  emitter.emit(pixelwise_product(emitter, {.batch = conv.groups,
                                           .rows = volume.input_pixels(),
                                           .columns = volume.taps() * weights[1],
                                           .depth = weights[0] / conv.groups}),
               {emitter.input(0), emitter.packed(), contributions});

  // A task passes over its pixels once for each tap, so they must stay in cache.
  kernels::Split pixels = split_pixels(emitter, volume, 4 * channels);
  pixels.piece = std::min(pixels.piece, ceil_divide(emitter.target().l2_bytes / 32, channels));
  emitter.emit(kernels::OverlapAdd{.volume = volume,
                                   .groups = conv.groups,
                                   .channels = channels,
                                   .pixels = pixels,
                                   .activation = conv.activation},
               {contributions, emitter.input(2), emitter.output()});
}

constexpr std::array kRules = {
    Rule{&op::Conv::kind, lower_conv, decline_convolution<op::Conv>, pack_conv},
    Rule{&op::ConvTranspose::kind, lower_conv_transpose, decline_conv_transpose,
         pack_conv_transpose},
};

}  // namespace

std::span<const Rule> spatial_rules() {
  return kRules;
}

}  // namespace trivet::cpu

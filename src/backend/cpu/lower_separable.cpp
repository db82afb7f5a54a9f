// Finds the depthwise convolutions that are worth joining with their pointwise neighbours.
#include <algorithm>
#include <optional>

#include "backend/cpu/rule.h"
#include "backend/cpu/windows.h"

namespace trivet::cpu {
namespace {

using kernels::Separable;

enum Operand : size_t { data, weights, bias, residual };

struct Layer {
  const op::Conv* conv = nullptr;
  kernels::Volume volume;
};

// Absent unless it is a convolution with packed weights, and with something to read and to write.
std::optional<Layer> layer_at(std::span<Emitter> nodes, size_t i) {
  const op::Conv* conv = i < nodes.size() ? nodes[i].op().as<op::Conv>() : nullptr;
  if (conv == nullptr || !nodes[i].has_packed() || nodes[i].operand(data).size == 0 ||
      nodes[i].result().size == 0) {
    return std::nullopt;
  }
  const Shape& shape = nodes[i].operand(data).shape;
  return Layer{conv,
               make_volume(shape[0], window_axes(*conv, shape, nodes[i].operand(weights).shape))};
}

int64_t cache_floats(const Emitter& emitter) {
  return emitter.target().l2_bytes / int64_t{sizeof(float)};
}

// Every strip reads the weights again, so they must leave it room in the cache.
Separable::Pointwise pointwise_at(std::span<Emitter> nodes, size_t i) {
  const std::optional<Layer> layer = layer_at(nodes, i);
  if (!layer || layer->conv->groups != 1 || !layer->volume.is_pointwise() ||
      nodes[i].operand(weights).size > cache_floats(nodes[i]) / 8) {
    return {};
  }
  const Shape& shape = nodes[i].operand(weights).shape;
  return {{nodes[i].layout(), shape[1], shape[0]}, layer->conv->activation};
}

// Whether a node's result goes only into the next one, and would otherwise leave the cache.
bool is_worth_joining(std::span<Emitter> nodes, size_t i) {
  return i + 1 < nodes.size() && nodes[i].op().as<op::Conv>() != nullptr &&
         !nodes[i].has(residual) && nodes[i].feeds_only(nodes[i + 1]) &&
         nodes[i].result().size +
                 std::max(nodes[i].operand(data).size, nodes[i + 1].result().size) >
             cache_floats(nodes[i]) * 3 / 4;
}

void cut_into_strips(const Emitter& emitter, Separable& kernel) {
  // Each further piece expands again the lines that it shares with its neighbour.
  const kernels::Volume& volume = kernel.volume;
  const int64_t pieces = volume.images >= 4 * emitter.threads() ? 1 : emitter.threads();
  kernel.lines = {volume.y.output, ceil_divide(volume.y.output, pieces)};
  // Strips shrink until they fit the cache, but keep to the lines that slide together.
  kernel.strip = kernel.lines.piece;
  for (int64_t strips = 2; kernel.strip > 2 && kernel.scratch_floats() > cache_floats(emitter) / 3;
       ++strips) {
    const int64_t even = std::min(ceil_divide(kernel.lines.piece, strips), kernel.strip - 1);
    kernel.strip = std::max<int64_t>(even - (even % kernels::kSlidingLines), 2);
  }
}

}  // namespace

size_t lower_separable(std::span<Emitter> nodes) {
  if (!is_worth_joining(nodes, 0)) {
    return 0;
  }
  Separable kernel{.expand = pointwise_at(nodes, 0)};
  const size_t middle = kernel.expand.present() ? 1 : 0;
  const std::optional<Layer> layer = layer_at(nodes, middle);
  // With few lines, the strips would be too wide for the cache, and too few for the threads.
  constexpr int64_t kFewestLines = 8;
  if (!layer || !is_depthwise(*layer->conv, nodes[middle].operand(weights).shape) ||
      layer->volume.y.output < kFewestLines) {
    return 0;
  }
  if (!nodes[middle].has(residual) && middle + 1 < nodes.size() &&
      nodes[middle].feeds_only(nodes[middle + 1])) {
    kernel.project = pointwise_at(nodes, middle + 1);
  }
  const std::span<Emitter> joined = nodes.first(middle + (kernel.project.present() ? 2 : 1));
  if (joined.size() == 1) {
    return 0;
  }
  kernel.volume = layer->volume;
  kernel.channels = layer->conv->groups;
  kernel.activation = layer->conv->activation;
  Emitter& last = joined.back();
  cut_into_strips(last, kernel);

  kernels::Locations operands = {joined.front().input_until(data, last)};
  size_t place = kernel.expand.present() ? Separable::expand_weights : Separable::depthwise_weights;
  for (Emitter& node : joined) {
    operands[place++] = node.packed();
    operands[place++] = node.input_until(bias, last);
  }
  // Tasks read their neighbours' lines, so the result may not lie over the input.
  operands[Separable::residual] = last.input(residual);
  operands[Separable::output] = last.output();
  last.emit(kernel, operands, joined.first(joined.size() - 1));
  return joined.size();
}

}  // namespace trivet::cpu

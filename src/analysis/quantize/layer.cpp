#include "analysis/quantize/layer.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "compiler/passes/rewriter.h"
#include "ops/geometry.h"
#include "trivet/builder.h"

namespace trivet {
namespace {

constexpr float kLargestLevel = 127;

// Calls `visit` with the attributes, if they are those of an operator that has an activation.
template <class Visit>
bool visit_activated(const Op& op, const Visit& visit) {
  const auto visit_as = [&]<class T>(const T* attributes) {
    if (attributes != nullptr) {
      visit(*attributes);
    }
    return attributes != nullptr;
  };
  return visit_as(op.as<op::Conv>()) || visit_as(op.as<op::ConvTranspose>()) ||
         visit_as(op.as<op::MatMul>()) || visit_as(op.as<op::Binary>());
}

// The axis along which the result's channels lie, and how far apart its indices are.
struct Channels {
  explicit Channels(Node layer) {
    const Shape& shape = layer.input(1).constant()->shape();
    const auto* matmul = layer.op().as<op::MatMul>();
    axis = matmul != nullptr ? shape.size() - (matmul->transpose_b ? 2 : 1)
                             : size_t{layer.op().is<op::ConvTranspose>() ? 1U : 0U};
    count = shape[axis];
    stride = strides_of(shape)[axis];
  }

  size_t of(size_t element) const { return element / stride % count; }

  size_t axis;
  size_t count;
  size_t stride;
};

Tensor aligned_weights(Node layer) {
  return *layer.input(1).constant()->detached();
}

Quantization find_scales(Node layer) {
  const Channels channels(layer);
  const Tensor weights = aligned_weights(layer);
  std::vector<float> scales(channels.count);
  for (size_t i = 0; const float weight : weights.values<float>()) {
    if (!std::isfinite(weight)) {
      fail(ErrorCode::unsupported, "node '{}' has a weight that is not finite", layer.name());
    }
    float& scale = scales[channels.of(i++)];
    scale = std::max(scale, std::abs(weight) / kLargestLevel);
  }
  // A channel that has died must still have a scale in which its bias can be counted.
  const float largest = std::ranges::max(scales);
  for (float& scale : scales) {
    scale = std::isnormal(largest * 0x1p-16F) ? std::max(scale, largest * 0x1p-16F) : 1;
  }
  return {scales, std::vector<int32_t>(channels.count), static_cast<int64_t>(channels.axis)};
}

Constant find_levels(Node layer, const Quantization& quantization) {
  const Channels channels(layer);
  const Tensor weights = aligned_weights(layer);
  Tensor levels(DataType::i8, weights.shape());
  const std::span<int8_t> numbers = levels.values<int8_t>();
  for (size_t i = 0; const float weight : weights.values<float>()) {
    numbers[i] = static_cast<int8_t>(std::nearbyint(weight / quantization.scales[channels.of(i)]));
    ++i;
  }
  return Constant(levels);
}

}  // namespace

bool is_layer(Node node) {
  const Op& op = node.op();
  if (!op.is<op::Conv>() && !op.is<op::ConvTranspose>() && !op.is<op::MatMul>()) {
    return false;
  }
  const Constant* weights = node.input(1).constant();
  return weights != nullptr && weights->dtype() == DataType::f32 && weights->shape().size() >= 2 &&
         weights->size() > 0 && node.input(0).constant() == nullptr && node.input(0).has_rank() &&
         (!node.input(2) || node.input(2).constant() != nullptr);
}

Op linear_part(const Op& op) {
  Op plain = op;
  visit_activated(op, [&](auto attributes) {
    attributes.activation = {};
    plain = attributes;
  });
  return plain;
}

Graph separate_layers(const Graph& graph) {
  Graph result;
  passes::Rewriter rewriter(graph, result);
  rewriter.for_each_node([&](Node node) {
    Activation activation;
    visit_activated(node.op(), [&](const auto& attributes) { activation = attributes.activation; });
    const bool is_clamp = activation == Activation{} || activation.function == UnaryFunction::clamp;
    if ((!is_layer(node) && !node.op().is<op::Binary>()) || (is_clamp && !node.input(3))) {
      return rewriter.copy(node);
    }
    Values operands = rewriter(node.inputs());
    operands.resize(std::min<size_t>(operands.size(), 3));
    Value y = trivet::apply(linear_part(node.op()), operands);
    if (const Value residual = rewriter(node.input(3))) {
      y = apply(op::Binary{.activation = is_clamp ? activation : Activation{}}, {y, residual});
    }
    rewriter.set(node.output(), is_clamp ? y : apply(op::Unary{activation}, {y}));
  });
  rewriter.finish();
  return result;
}

RoundedWeights::RoundedWeights(Node layer)
    : quantization(find_scales(layer)), levels(find_levels(layer, quantization)) {}

Constant rounding_error(Node layer, const RoundedWeights& rounded) {
  const Channels channels(layer);
  Tensor error = aligned_weights(layer).clone();
  const std::span<const int8_t> levels = rounded.levels.stored()->values<int8_t>();
  for (size_t i = 0; float& weight : error.values<float>()) {
    weight -= static_cast<float>(levels[i]) * rounded.quantization.scales[channels.of(i)];
    ++i;
  }
  return Constant(error);
}

}  // namespace trivet

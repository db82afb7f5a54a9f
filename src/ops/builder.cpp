#include "trivet/builder.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/elements.h"
#include "ops/geometry.h"
#include "ops/require.h"
#include "trivet/limits.h"

namespace trivet {
namespace {

// The axes of [batch, spatial..., channels], in order.
std::vector<int64_t> image_axes(size_t spatial_rank) {
  require(spatial_rank <= get_limit(Limit::rank), "a tensor cannot have {} spatial axes",
          spatial_rank);
  std::vector<int64_t> axes(spatial_rank + 2);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

}  // namespace

Value apply(const Op& op, const Values& inputs) {
  const auto present = std::ranges::find_if(inputs, &Value::operator bool);
  require(present != inputs.end(), "{} has no operand to tell its graph by", op.name());
  const Node node = present->graph().add(op, inputs);
  return node.outputs().empty() ? Value() : node.output();
}

Value scalar(Graph& graph, DataType dtype, double value) {
  return graph.constant(make_tensor<double>(dtype, {}, {value}));
}

Value scalar_like(Value like, double value) {
  return scalar(like.graph(), like.dtype(), value);
}

Value integer(Graph& graph, int64_t value) {
  return graph.constant(Tensor::from<int64_t>({}, {value}));
}

Value integers(Graph& graph, const std::vector<int64_t>& values) {
  return graph.constant(Tensor::from({std::ssize(values)}, values));
}

std::optional<std::vector<int64_t>> known_integers(Value value) {
  return value && value.contents() != nullptr ? to_shape(*value.contents()) : std::nullopt;
}

std::optional<double> known_scalar(Value value) {
  const Constant* constant = value ? value.constant() : nullptr;
  if (constant == nullptr || constant->size() != 1) {
    return std::nullopt;
  }
  return read_elements<double>(constant->read()).front();
}

Value unary(UnaryFunction function, Value x, float alpha, float beta) {
  return apply(op::Unary{{.function = function, .alpha = alpha, .beta = beta}}, {x});
}

Value relu(Value x) {
  return clamp(x, 0, std::numeric_limits<float>::infinity());
}

Value clamp(Value x, float low, float high) {
  return unary(UnaryFunction::clamp, x, low, high);
}

Value sigmoid(Value x) {
  return unary(UnaryFunction::sigmoid, x);
}

Value gelu(Value x) {
  return unary(UnaryFunction::gelu, x);
}

Value binary(BinaryFunction function, Value a, Value b) {
  return apply(op::Binary{.function = function}, {a, b});
}

Value operator+(Value a, Value b) {
  return binary(BinaryFunction::add, a, b);
}

Value operator-(Value a, Value b) {
  return binary(BinaryFunction::subtract, a, b);
}

Value operator*(Value a, Value b) {
  return binary(BinaryFunction::multiply, a, b);
}

Value operator/(Value a, Value b) {
  return binary(BinaryFunction::divide, a, b);
}

Value select(Value condition, Value if_true, Value if_false) {
  return apply(op::Select{}, {condition, if_true, if_false});
}

Value cast(Value x, DataType to) {
  return x.dtype() == to ? x : apply(op::Cast{.to = to}, {x});
}

Value quantize(Value x, DataType to, const Quantization& quantization) {
  return apply(op::Quantize{.to = to, .quantization = quantization}, {x});
}

Value dequantize(Value x, const Quantization& quantization) {
  return apply(op::Dequantize{quantization}, {x});
}

Value dequantize(Value x) {
  require(x.type().quantization != nullptr, "{} has no quantisation of its own to undo", x.type());
  return dequantize(x, *x.type().quantization);
}

Value shape_of(Value x) {
  return apply(op::ShapeOf{}, {x});
}

Value axis_size(Value x, int64_t axis) {
  normalize_axis(
      axis, x.has_rank() ? x.rank() : get_limit(Limit::rank));  // ShapeOf itself would clamp it
  return apply(axis == -1 ? op::ShapeOf{.start = -1} : op::ShapeOf{.start = axis, .end = axis + 1},
               {x});
}

Value reshape(Value x, Value sizes) {
  return apply(op::Reshape{}, {x, sizes});
}

Value reshape(Value x, const std::vector<int64_t>& sizes) {
  return reshape(x, integers(x.graph(), sizes));
}

Value squeeze(Value x, const std::vector<int64_t>& axes) {
  return apply(op::Squeeze{}, {x, integers(x.graph(), axes)});
}

Value unsqueeze(Value x, const std::vector<int64_t>& axes) {
  return apply(op::Unsqueeze{}, {x, integers(x.graph(), axes)});
}

Value transpose(Value x, const std::vector<int64_t>& axes) {
  return apply(op::Transpose{.axes = axes}, {x});
}

Value concat(const Values& parts, int64_t axis) {
  return trivet::apply(op::Concat{.axis = axis}, parts);
}

Value slice(Value x, int64_t axis, int64_t start, int64_t end, int64_t step) {
  Graph& graph = x.graph();
  return apply(op::Slice{},
               {x, integers(graph, {start}), integers(graph, {end}), integers(graph, {axis}),
                step == 1 ? Value() : integers(graph, {step})});
}

Value expand(Value x, Value sizes) {
  return apply(op::Expand{}, {x, sizes});
}

Value gather(Value x, Value indices, int64_t axis) {
  return apply(op::Gather{.axis = axis}, {x, indices});
}

Value to_channels_last(Value x, size_t spatial_rank) {
  std::vector<int64_t> axes = image_axes(spatial_rank);
  std::rotate(axes.begin() + 1, axes.begin() + 2, axes.end());
  return transpose(x, axes);
}

Value to_channels_first(Value x, size_t spatial_rank) {
  std::vector<int64_t> axes = image_axes(spatial_rank);
  std::rotate(axes.begin() + 1, axes.end() - 1, axes.end());
  return transpose(x, axes);
}

Value reduce(Reduction reduction, Value x, const std::vector<int64_t>& axes, bool keep_axes) {
  return apply(op::Reduce{.reduction = reduction, .keep_axes = keep_axes},
               {x, integers(x.graph(), axes)});
}

Value softmax(Value x, int64_t axis) {
  return apply(op::Softmax{.axis = axis}, {x});
}

Value layer_norm(Value x, Value scale, Value bias, const op::LayerNorm& options) {
  return apply(options, {x, scale, bias});
}

Value matmul(Value a, Value b, Value bias, const op::MatMul& options) {
  return apply(options, {a, b, bias});
}

Value attention(Value query, Value key, Value value, Value mask, const op::Attention& options) {
  return apply(options, {query, key, value, mask});
}

Value conv(Value x, Value weights, Value bias, const op::Conv& options) {
  return apply(options, {x, weights, bias});
}

Value pool(Value x, const op::Pool& options) {
  return apply(options, {x});
}

}  // namespace trivet

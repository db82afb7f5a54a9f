// A function for each common node. Each adds to its operands' graph, throws at once on a wrong
// shape or type, and returns the result. `apply` adds any other operator.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "trivet/graph.h"
#include "trivet/operators.h"

#pragma GCC visibility push(default)
namespace trivet {

// The first output of a new node. Given a Values variable, write `trivet::apply`, or else
// std::apply is found.
Value apply(const Op& op, const Values& inputs);

// Small constants.
Value scalar(Graph& graph, DataType dtype, double value);
Value scalar_like(Value like, double value);
Value integer(Graph& graph, int64_t value);                        // int64 []
Value integers(Graph& graph, const std::vector<int64_t>& values);  // int64 [n]

// The elements of a small integer tensor, where all are known already.
std::optional<std::vector<int64_t>> known_integers(Value value);
// The element of a constant that has just one.
std::optional<double> known_scalar(Value value);

Value unary(UnaryFunction function, Value x, float alpha = 0, float beta = 0);
Value relu(Value x);
Value clamp(Value x, float low, float high);
Value sigmoid(Value x);
Value gelu(Value x);
Value binary(BinaryFunction function, Value a, Value b);
Value operator+(Value a, Value b);
Value operator-(Value a, Value b);
Value operator*(Value a, Value b);
Value operator/(Value a, Value b);
Value select(Value condition, Value if_true, Value if_false);
// x itself, if it has that type.
Value cast(Value x, DataType to);

// Between float32 and integers. The compiler joins these with the float operators between them, to
// make integer operators. Without a Quantization, x's own is taken.
Value quantize(Value x, DataType to, const Quantization& quantization);
Value dequantize(Value x, const Quantization& quantization);
Value dequantize(Value x);

Value shape_of(Value x);
// int64 [1]
Value axis_size(Value x, int64_t axis);
Value reshape(Value x, Value sizes);
Value reshape(Value x, const std::vector<int64_t>& sizes);
Value squeeze(Value x, const std::vector<int64_t>& axes);
Value unsqueeze(Value x, const std::vector<int64_t>& axes);
Value transpose(Value x, const std::vector<int64_t>& axes);
Value concat(const Values& parts, int64_t axis);
Value slice(Value x, int64_t axis, int64_t start, int64_t end, int64_t step = 1);
Value expand(Value x, Value sizes);
Value gather(Value x, Value indices, int64_t axis = 0);

// [batch, channels, spatial...] to [batch, spatial..., channels], and back. The compiler cancels
// such transposes between layers.
Value to_channels_last(Value x, size_t spatial_rank);
Value to_channels_first(Value x, size_t spatial_rank);

Value reduce(Reduction reduction, Value x, const std::vector<int64_t>& axes, bool keep_axes = true);
Value softmax(Value x, int64_t axis = -1);
Value layer_norm(Value x, Value scale = {}, Value bias = {}, const op::LayerNorm& options = {});

Value matmul(Value a, Value b, Value bias = {}, const op::MatMul& options = {});
Value attention(Value query, Value key, Value value, Value mask = {},
                const op::Attention& options = {});
// On channels-last data.
Value conv(Value x, Value weights, Value bias = {}, const op::Conv& options = {});
Value pool(Value x, const op::Pool& options);

}  // namespace trivet
#pragma GCC visibility pop

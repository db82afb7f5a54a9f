#include "kernels/extreme_cases.h"

#include "backend/dice.h"

namespace trivet::test {
namespace {

using enum DataType;

constexpr int64_t kLargestSetting = std::numeric_limits<int32_t>::max();

// Of any size, since it has memory only in a plan.
Value filled(Sketch& s, const Shape& shape, DataType dtype = f32) {
  return apply(op::Expand{}, {s.input({}, dtype), s.list(shape)});
}

// Every kind of layer that takes the window, over [images, y, x, channels].
void add_layers(Sketch& s, const Shape& shape, const op::Window& window, int64_t kernel) {
  const int64_t channels = shape.back();
  const Value floats = filled(s, shape);
  const Value bytes = filled(s, shape, u8);
  for (const int64_t groups : {int64_t{1}, std::max<int64_t>(channels, 1)}) {
    const Shape weights = {groups == 1 ? 24 : groups, channels / groups, kernel, kernel};
    s.add(op::Conv{window, groups}, {floats, s.weights(weights)});
    s.add(op::Conv{window, groups}, {floats, s.input(weights)});
    const op::IntegerConv conv{.window = window, .groups = groups, .result = {i32}};
    s.add(conv, {bytes, s.graph.constant(random_tensor(weights, 0, i8, -128, 128))});
    s.add(conv, {bytes, s.input(weights, i8)});
  }
  for (const Reduction reduction : {Reduction::mean, Reduction::maximum}) {
    s.add(op::Pool{reduction, {kernel, kernel}, window}, {floats});
  }
  s.add(op::Pool{Reduction::maximum, {kernel, kernel}, window}, {bytes});
}

void windows(Sketch& s) {
  const Shape largest(2, kLargestSetting);
  const Shape image = {2, 30, 224, 32};
  for (const int64_t kernel : {1, 3}) {
    add_layers(s, image, {.strides = largest}, kernel);
    add_layers(s, image, {.strides = largest, .pads = Shape(4, kLargestSetting)}, kernel);
    add_layers(s, image, {.dilations = largest, .pads = Shape(4, kernel / 2 * largest[0])}, kernel);
    add_layers(s, {1, 2, 3, 8}, {.pads = {40, 0, 7, 90}}, kernel);
  }
  const op::Window same{.padding = op::Padding::same_lower};
  s.add(op::Pool{Reduction::mean, {kLargestSetting}, same}, {s.input({1, 9, 3})});
  s.add(op::ConvTranspose{.window = {.strides = {1 << 20, 1}, .dilations = {1, 1 << 12}}},
        {s.input({1, 3, 3, 4}), s.weights({4, 5, 2, 2})});
}

void empty_axes(Sketch& s) {
  const op::Window padded{.pads = {2, 2, 2, 2}};
  for (const Shape& shape : {Shape{1, 0, 5, 8}, {1, 5, 0, 8}, {1, 5, 5, 0}}) {
    add_layers(s, shape, padded, 1);
    add_layers(s, shape, padded, 3);
  }
  s.add(op::ConvTranspose{}, {s.input({1, 3, 3, 0}), s.weights({0, 5, 2, 2})});
  s.add(op::MatMul{}, {s.input({2, 3, 0}), s.input({2, 0, 4})});
  s.add(op::IntegerMatMul{.result = {i32}}, {s.input({2, 3, 0}, u8), s.input({2, 0, 4}, i8)});
  s.add(op::Attention{},
        {s.input({2, 2, 3, 4}), s.input({2, 2, 0, 4}), s.input({2, 2, 0, 5}), s.input({3, 0})});
  s.add(op::Attention{}, {s.input({2, 2, 3, 0}), s.input({2, 2, 6, 0}), s.input({2, 2, 6, 5})});
  s.add(op::Reduce{Reduction::sum}, {s.input({3, 0, 4}), s.list({1})});
  s.add(op::Reduce{Reduction::maximum}, {s.input({3, 0, 4}, i8), s.list({1})});
  s.add(op::Gather{1}, {s.input({3, 0, 4}), s.input({2}, i64)});
  s.add(op::GatherElements{1}, {s.input({3, 0, 4}), s.input({3, 2, 4}, i64)});
  s.add(op::DynamicQuantize{}, {s.input({3, 0})});
  s.add(op::Pad{}, {s.input({3, 0, 4}), s.list({-1, 2, -3, 1, 0, 2})});
}

// More elements than 32 bits can count, in all and along one axis.
void huge_tensors(Sketch& s) {
  constexpr int64_t kLong = int64_t{5} << 30;
  add_layers(s, {3, 40000, 50000, 32}, {.pads = {1, 1, 1, 1}}, 3);
  add_layers(s, {1, 1, kLong, 8}, {}, 1);
  for (const Shape& shape : {Shape{kLong, 3}, {3, kLong}}) {
    const Value x = filled(s, shape);
    s.output((x * s.input({})) + x);
    s.add(op::Transpose{}, {x});
    s.add(op::Softmax{}, {x});
    s.add(op::LayerNorm{}, {x});
    s.add(op::Reduce{Reduction::mean}, {x, s.list({0})});
    s.add(op::Reduce{Reduction::maximum}, {filled(s, shape, u8), s.list({1})});
    s.add(op::MatMul{}, {x, filled(s, {shape[1], 7})});
    s.add(op::IntegerMatMul{.result = {i32}}, {filled(s, shape, u8), filled(s, {shape[1], 7}, i8)});
    s.add(op::Gather{}, {x, s.input({2}, i64)});
  }
  const Value heads = filled(s, {2, 64, 1 << 20, 128});
  s.add(op::Attention{}, {heads, heads, heads});
}

}  // namespace

std::vector<Case> extreme_cases() {
  return {{"windows", windows}, {"empty_axes", empty_axes}, {"huge_tensors", huge_tensors}};
}

}  // namespace trivet::test

// Conformance cases for elementwise operators, data movement, reductions and normalisations.
#include <limits>

#include "backend/cases.h"
#include "backend/dice.h"

namespace trivet::test {
namespace {

using enum DataType;

constexpr std::array kWidths = {u8, f16, f32, i64};

void unary_functions(Sketch& s) {
  for (int f = 0; f <= static_cast<int>(UnaryFunction::cos); ++f) {
    if (const auto function = static_cast<UnaryFunction>(f); function != UnaryFunction::sign) {
      s.output(unary(function, s.input({3, 1111}, f32, -8, 8), 0.3F, 0.6F));
    }
  }
  s.output(unary(UnaryFunction::is_nan, unary(UnaryFunction::sqrt, s.input({77}))));
  s.output(unary(UnaryFunction::invert, s.input({77}, boolean, 0, 2)));
}

void broadcasts(Sketch& s) {
  using enum BinaryFunction;
  const std::vector<std::pair<Shape, Shape>> shapes = {{{}, {}},
                                                       {{70000}, {70000}},
                                                       {{5, 33}, {}},
                                                       {{1}, {5, 33}},
                                                       {{300, 130}, {130}},
                                                       {{4, 1, 19}, {1, 6, 1}},
                                                       {{3, 0, 2}, {1, 2}},
                                                       {{2, 1, 4, 1, 3}, {5, 1, 6, 1}}};
  for (const auto& [a, b] : shapes) {
    for (const BinaryFunction function :
         {add, subtract, multiply, divide, minimum, maximum, equal, less, less_equal}) {
      s.output(binary(function, s.temporary(a), s.temporary(b)));
      for (const DataType dtype : {i32, i64, u8}) {
        s.output(binary(function, s.input(a, dtype, 0, 200), s.input(b, dtype, -3, 3)));
      }
    }
    for (const BinaryFunction function : {bit_and, bit_or, bit_xor, equal}) {
      s.output(binary(function, s.input(a, boolean, 0, 2), s.input(b, boolean, 0, 2)));
    }
    s.add(op::Binary{prelu, {UnaryFunction::tanh}}, {s.input(a), s.input(b)});
    for (const DataType dtype : kWidths) {
      s.output(
          select(s.input(b, boolean, 0, 2), s.input(a, dtype, 0, 99), s.input({}, dtype, 0, 99)));
    }
  }
}

void integer_extremes(Sketch& s) {
  constexpr int64_t kLowest = std::numeric_limits<int64_t>::min();
  const Value a = s.given(Tensor::from<int64_t>({3}, {kLowest, kLowest, 7}));
  const Value b = s.given(Tensor::from<int64_t>({3}, {-1, 0, -2}));
  s.output(a / b);
  s.output(a * b);
  s.output(a + b);
}

void shared_memory(Sketch& s) {
  const Value x = s.temporary({8, 8});
  s.output(x * x);
  const Value y = s.temporary({8, 8});
  s.output(y + slice(y, 0, 1, 2));  // a view of y is still to be read, so y must survive
  const Value z = s.temporary({64});
  const Value view = reshape(z, {8, 8});
  s.output(relu(z));
  s.output(sigmoid(view));
  const Value twice = s.temporary({5});
  s.output(twice);
  s.output(twice);
  s.output(reshape(twice, {5, 1}));
  s.output(relu(twice));
  s.output(s.input({3}));
  s.output(s.weights({3}));
}

void casts(Sketch& s) {
  for (int from = 0; from <= static_cast<int>(boolean); ++from) {
    const Value x = s.input({50}, static_cast<DataType>(from), -300, 300);
    for (int to = 0; to <= static_cast<int>(boolean); ++to) {
      s.add(op::Cast{static_cast<DataType>(to)}, {x});
    }
  }
}

void transposes(Sketch& s) {
  for (const DataType dtype : kWidths) {
    for (const Shape& shape : {Shape{2, 19, 5, 23}, Shape{1, 3, 120, 110}, Shape{4, 1, 1, 9}}) {
      const Value x = s.input(shape, dtype, 0, 250);
      Shape axes = {0, 1, 2, 3};
      do {
        s.output(transpose(x, axes));
      } while (std::ranges::next_permutation(axes).found);
      s.add(op::Transpose{}, {x});
    }
  }
}

void slices_and_copies(Sketch& s) {
  for (const DataType dtype : kWidths) {
    const Value x = s.input({4, 9, 21}, dtype, 0, 250);
    for (int64_t axis = 0; axis < 3; ++axis) {
      s.output(slice(x, axis, 1, 3));
      s.output(slice(x, axis, 2, 2));
      s.output(slice(x, axis, 1, 100, 2));
      s.output(slice(x, axis, -1, -100, -1));
      s.output(slice(x, axis, -2, 0, -3));
      s.output(concat({x, slice(x, axis, 0, 0), slice(x, axis, 1, 2), x}, axis));
      s.output(gather(x, s.input({2, 3}, i64, -4, 4), axis));
      s.add(op::GatherElements{axis}, {x, s.input({3, 9, 20}, axis == 1 ? i32 : i64, -4, 4)});
      s.output(gather(x, s.input({}, i32, 0, 4), axis));
    }
    s.output(expand(s.input({9, 1}, dtype, 0, 99), s.list({2, 1, 21})));
    s.output(expand(s.input({1, 21}, dtype, 0, 99), s.list({2, 7, 1})));
    s.output(expand(s.input({}, dtype, 0, 99), s.list({300, 300})));
    s.add(op::Tile{}, {x, s.list({2, 1, 3})});
    s.add(op::Tile{}, {unsqueeze(x, {1, 3}), s.list({1, 2, 2, 3, 1})});
    s.add(op::Flatten{2}, {squeeze(unsqueeze(x, {0, 2}), {2})});
  }
}

void strided_views(Sketch& s) {
  for (const DataType dtype : kWidths) {
    const Value x = s.input({4, 9, 21}, dtype, 0, 250);
    s.add(op::Strided{{3, 21}, {21, 1}, 42}, {x});
    s.add(op::Strided{{21, 4, 8}, {1, 189, 21}, 21}, {x});
    s.add(op::Strided{{2, 3, 30}, {0, 7, 2}, 5}, {x});
    s.add(op::Strided{{}, {}, 755}, {x});
    s.add(op::Strided{{2, 0}, {1000, 1}}, {x});
  }
}

void scattered_slices(Sketch& s) {
  const Value indices = s.given(Tensor::from<int32_t>({2, 2, 1}, {7, 0, -2, 3}));
  for (const DataType dtype : kWidths) {
    s.add(op::ScatterNd{},
          {s.input({9, 3, 5}, dtype, 0, 99), indices, s.input({2, 2, 3, 5}, dtype, 100, 250)});
  }
  s.add(op::ScatterNd{}, {s.temporary({8}), indices, s.input({2, 2})});
  s.add(op::ScatterNd{}, {s.temporary({8, 2}), s.input({0, 1}, i64), s.input({0, 2})});
}

void pads(Sketch& s) {
  using enum op::PadMode;
  for (const DataType dtype : kWidths) {
    const Value x = s.input({3, 5, 18}, dtype, 0, 99);
    for (const Shape& amounts : {Shape{0, 0, 0, 0, 0, 0}, Shape{1, 2, 3, 0, 7, 1},
                                 Shape{0, -2, 4, 1, 3, -5}, Shape{0, 1, 0, 0, 1, 0}}) {
      for (const op::PadMode mode : {constant, reflect, edge, wrap}) {
        s.add(op::Pad{mode}, {x, s.list(amounts)});
      }
      s.add(op::Pad{}, {x, s.list(amounts), s.input({}, dtype, 1, 9)});
    }
    s.add(op::Pad{}, {s.input({0, 2}, dtype), s.list({1, 0, 2, 1})});
  }
}

void resizes(Sketch& s) {
  using enum op::Interpolation;
  for (const op::Interpolation interpolation : {nearest, linear, cubic}) {
    for (const bool antialias : {false, true}) {
      const op::Resize resize{.interpolation = interpolation, .antialias = antialias};
      const Value x = s.input({2, 7, 9, 19});
      s.add(resize, {x, {}, {}, s.list({2, 14, 20, 19})});
      s.add(resize, {x, {}, {}, s.list({2, 7, 4, 6})});
      s.add(resize, {x, {}, {}, s.list({2, 7, 9, 19})});
    }
  }
  s.add(op::Resize{}, {s.input({4, 5}, u8, 0, 250), {}, {}, s.list({9, 11})});
}

void reductions(Sketch& s) {
  using enum Reduction;
  for (const Shape& shape : {Shape{3, 5, 1, 37}, Shape{2, 0, 3, 4}, Shape{2, 70, 9, 40}}) {
    const Value x = s.input(shape, f32, 0.99, 1.01);
    for (const Shape& axes :
         {Shape{}, Shape{0}, Shape{2}, Shape{-1}, Shape{1, 2}, Shape{1, 3}, Shape{0, 3}}) {
      for (const Reduction reduction : {sum, mean, minimum, maximum}) {
        s.output(reduce(reduction, x, axes, axes.size() == 1));
      }
    }
    s.output(reduce(product, x, {1}));
  }
}

void normalisations(Sketch& s) {
  const Shape shape = {3, 40, 50};
  for (int64_t axis = 0; axis < 3; ++axis) {
    s.add(op::Softmax{axis}, {s.temporary(shape)});
    s.add(op::Softmax{axis, true}, {s.input(shape, f32, -200, 200)});
    const Shape row(shape.begin() + axis, shape.end());
    s.add(op::LayerNorm{axis}, {s.temporary(shape), s.weights(row), s.weights(row)});
    s.add(op::LayerNorm{.axis = axis, .centred = false}, {s.input(shape), s.input({40, 1})});
    s.add(op::LayerNorm{axis}, {s.temporary(shape), {}, s.input({3, 1, 1})});
  }
  for (const int64_t groups : {0, 1, 6}) {
    s.add(op::GroupNorm{groups}, {s.input({2, 70, 60, 18}, f32, 5, 6)});
    s.add(op::GroupNorm{.groups = groups, .activation = {UnaryFunction::silu, 1}},
          {s.temporary({3, 5, 36}), s.weights({36}), s.weights({36})});
  }
}

// Runs of elementwise operators, with broadcasts, values read twice, and values that are needed
// later.
void chains(Sketch& s) {
  using enum BinaryFunction;
  Dice dice;
  for (int i = 0; i < 60; ++i) {
    const Shape shape = {dice.from(1, 3), dice.from(1, 30), i % 9 == 0 ? 1500 : dice.from(10, 40)};
    Values made = {s.temporary(shape)};
    for (int64_t step = dice.from(2, 11); step > 0; --step) {
      Shape other = shape;
      other[dice.from(0, 2)] = 1;
      const Value operand = dice.flip() ? made[dice.from(0, std::ssize(made) - 1)]
                                        : s.input(dice.flip() ? other : shape);
      const op::Binary binary{std::array{add, subtract, multiply, maximum}[dice.from(0, 3)],
                              dice.activation()};
      made.push_back(dice.from(0, 2) == 0 ? unary(UnaryFunction::tanh, made.back())
                                          : apply(binary, {operand, made.back()}));
    }
    s.output(made.back());
    s.output(made[dice.from(0, std::ssize(made) - 1)]);
  }
}

void planes_to_pixels(Sketch& s) {
  for (const DataType dtype : {DataType::u8, DataType::f32}) {
    for (const int64_t side : {3, 9, 150}) {
      s.add(op::Transpose{{0, 2, 3, 1}}, {s.input({2, 3, side, side}, dtype, 0, 255)});
    }
  }
}

}  // namespace

std::vector<Case> tensor_cases() {
  return {{"chains", chains},
          {"planes_to_pixels", planes_to_pixels},
          {"unary_functions", unary_functions},
          {"broadcasts", broadcasts},
          {"integer_extremes", integer_extremes},
          {"shared_memory", shared_memory},
          {"casts", casts},
          {"transposes", transposes},
          {"slices_and_copies", slices_and_copies},
          {"strided_views", strided_views},
          {"scattered_slices", scattered_slices},
          {"pads", pads},
          {"resizes", resizes},
          {"reductions", reductions},
          {"normalisations", normalisations}};
}

}  // namespace trivet::test

// Conformance cases for quantised data. Integer results must have the very same bytes.
#include <cmath>

#include "backend/cases.h"
#include "backend/dice.h"
#include "base/requantize.h"

namespace trivet::test {
namespace {

using enum DataType;

// Draws the parts of quantised operators.
class Maker : public Dice {
 public:
  explicit Maker(Sketch& sketch) : sketch_(sketch) {}

  DataType byte_type() { return flip() ? u8 : i8; }
  DataType any_type() { return std::array{u8, i8, u8, i8, i16, u16}[from(0, 5)]; }

  int32_t level(DataType dtype) {
    return static_cast<int32_t>(from(levels_of(dtype).low, levels_of(dtype).high));
  }

  Tensor tensor(const Shape& shape, DataType dtype) {
    return random_tensor(shape, from(0, 1 << 30), dtype, levels_of(dtype).low,
                         levels_of(dtype).high + 1.0);
  }
  Value data(const Shape& shape, DataType dtype) { return sketch_.given(tensor(shape, dtype)); }

  Value constant(const Shape& shape, DataType dtype, double low, double high) {
    return sketch_.graph.constant(random_tensor(shape, from(0, 1 << 30), dtype, low, high));
  }
  // Over their whole type, or so far within it that few pairs, or none, are too large for 16 bits.
  Value weights(const Shape& shape, DataType dtype) {
    const double middle = dtype == u8 ? 128 : 0;
    const double reach = std::array{128, 69, 60}[from(0, 2)];
    return constant(shape, dtype, middle - reach, middle + reach);
  }
  Value zero_points(const Shape& shape, DataType dtype) {
    return constant(shape, i32, levels_of(dtype).low, levels_of(dtype).high);
  }

  op::IntegerResult result(DataType dtype) {
    if (dtype == f32 || dtype == i32) {
      return {dtype};
    }
    op::IntegerResult result{.dtype = dtype, .zero_point = level(dtype)};
    if (from(0, 3) == 0) {
      result.low = result.zero_point;
      result.high = result.zero_point + 100;
    }
    return result;
  }

  // From sums of about `size` to results that fill their type.
  static float multiplier(double size, DataType result) {
    return static_cast<float>((size_of(result) == 1 ? 100 : 20000) / size);
  }
  static double size(DataType dtype) { return size_of(dtype) == 1 ? 128 : 32768; }

  op::Rescaling rescaling(DataType data, double count = 1) {
    const DataType to = flip() ? data : any_type();
    return {level(data), multiplier(size(data) * count, to), result(to)};
  }

  // Adds the layer with each kind of operand that its result allows, present or not.
  template <class Layer>
  void add_layer(Layer layer, const Shape& x, const Shape& w, const Shape& rows, int64_t columns) {
    const DataType dtype = any_type();
    const DataType weights_type = byte_type();
    const bool wide = size_of(dtype) == 2;
    const DataType to = std::array{any_type(), byte_type(), i32, f32}[from(0, 3)];
    layer.result = result(to);
    layer.activation = to == f32 ? activation() : Activation{};
    const auto of_columns = [&] { return flip() ? Shape{columns} : Shape{}; };
    const auto of_rows = [&] { return !wide && flip() ? rows : Shape{}; };
    const double typical = size(dtype) * 128 * std::sqrt(1 + (element_count(w) / columns));
    const double scale = to == f32 ? 1 / typical : multiplier(typical, to);

    Values operands = {data(x, dtype),
                       from(0, 3) == 0 ? data(w, weights_type) : weights(w, weights_type)};
    operands.push_back(from(0, 3) == 0 ? Value() : zero_points(of_rows(), dtype));
    operands.push_back(flip() ? Value() : zero_points(of_columns(), weights_type));
    const double bias = to == f32 ? 1 : typical;
    operands.push_back(
        flip() ? Value()
               : constant({columns}, to == f32 ? f32 : (wide && flip() ? i64 : i32), -bias, bias));
    if (to != i32) {
      operands.push_back(from(0, 9) == 0 ? Value() : constant(of_columns(), f32, scale / 2, scale));
    }
    if (to == f32 && flip()) {
      operands.push_back(constant(of_rows(), f32, 0.5, 1));
    }
    sketch_.add(layer, operands);
  }

 private:
  Sketch& sketch_;
};

void products(Sketch& s) {
  Maker make(s);
  for (int i = 0; i < 150; ++i) {
    const int64_t depth = i % 15 == 0 ? make.from(500, 1200) : make.from(0, 40);
    const int64_t columns = make.from(1, 150);
    const bool transposed = make.flip();
    const std::array<Shape, 5> batches = {Shape{}, {1}, {3}, {2, 1}, {2, 3}};
    const Shape rows = join({batches[make.from(0, 4)], {make.from(1, 30)}});
    make.add_layer(op::IntegerMatMul{transposed}, join({rows, {depth}}),
                   join({batches[make.from(0, depth > 40 ? 1 : 4)],
                         transposed ? Shape{columns, depth} : Shape{depth, columns}}),
                   rows, columns);
  }
}

void convolutions(Sketch& s) {
  Maker make(s);
  for (int i = 0; i < 300; ++i) {
    const size_t rank = i % 16 == 0 ? 3 : make.from(1, 2);
    const bool depthwise = i % 3 == 0;
    const int64_t groups = depthwise ? make.from(2, 70) : make.from(1, 2) * make.from(1, 2);
    const int64_t inputs = depthwise ? 1 : make.from(1, i % 10 == 1 ? 70 : 9);
    const int64_t outputs = make.from(1, depthwise ? 1 + (i % 2) : (i % 10 == 2 ? 90 : 20));
    const int64_t images = make.from(1, 2);
    make.add_layer(op::IntegerConv{random_window(make, rank), groups},
                   join({{images}, make.list(rank, 9, rank == 3 ? 9 : 14), {groups * inputs}}),
                   join({{groups * outputs, inputs}, make.list(rank, 1, rank == 3 ? 3 : 5)}),
                   {images}, groups * outputs);
  }
}

void usual_convolutions(Sketch& s) {
  Maker make(s);
  for (int i = 0; i < 4; ++i) {
    make.add_layer(op::IntegerConv{}, {2, 14, 14, 200}, {70, 200, 1, 1}, {2}, 70);
    make.add_layer(op::IntegerConv{{.strides = {2, 2}}}, {1, 14, 14, 32}, {16, 32, 1, 1}, {1}, 16);
    make.add_layer(op::IntegerConv{{.strides = {2, 2}, .pads = {0, 0, 1, 1}}}, {1, 96, 96, 3},
                   {8, 3, 3, 3}, {1}, 8);
    make.add_layer(op::IntegerConv{{.pads = {3, 3, 3, 3}}}, {1, 2, 1, 4}, {5, 4, 7, 7}, {1}, 5);
    for (const int64_t channels : {8, 16, 32, 240}) {
      const int64_t kernel = i == 3 ? 5 : 3;
      const op::Window window{.strides = Shape(2, 1 + (i % 2)), .pads = Shape(4, kernel / 2)};
      make.add_layer(op::IntegerConv{window, channels}, {1, 9, 57, channels},
                     {channels, 1, kernel, kernel}, {1}, channels);
    }
  }
}

// Large enough for Winograd's tiles, which the maps seldom fill.
void three_by_three_convolutions(Sketch& s) {
  Maker make(s);
  for (int i = 0; i < 12; ++i) {
    const int64_t inputs = make.from(30, 70);
    const int64_t outputs = make.from(30, 90);
    const int64_t images = make.from(1, 2);
    make.add_layer(op::IntegerConv{{.pads = make.list(4, 0, 2)}},
                   join({{images}, make.list(2, 13, 21), {inputs}}), {outputs, inputs, 3, 3},
                   {images}, outputs);
  }
}

// Neighbouring products that would saturate 16 bits, and sums that wrap around 32.
void extreme_layers(Sketch& s) {
  const auto filled = [](const Shape& shape, DataType dtype, double value) {
    return random_tensor(shape, 0, dtype, value, value);
  };
  for (const double weight : {-128, 127}) {
    const auto weights = [&](const Shape& shape) {
      return s.graph.constant(filled(shape, i8, weight));
    };
    s.add(op::IntegerMatMul{.result = {i32}},
          {s.given(filled({7, 64}, u8, 255)), weights({64, 20})});
    s.add(op::IntegerMatMul{.result = {i32}},
          {s.given(filled({1, 70000}, u8, 255)), weights({70000, 2})});
    s.add(op::IntegerMatMul{.result = {i16}}, {s.given(filled({1, 32768}, u16, 65535)),
                                               weights({32768, 2}),
                                               {},
                                               {},
                                               {},
                                               s.graph.constant(filled({}, f32, 1e-7))});
    s.add(op::IntegerConv{.groups = 20, .result = {i32}},
          {s.given(filled({1, 6, 6, 20}, u8, 255)), weights({20, 1, 3, 3})});
    for (const int64_t inputs : {114, 116}) {  // the largest sums that Winograd takes, and beyond
      s.add(op::IntegerConv{.result = {i32}},
            {s.given(filled({1, 14, 14, inputs}, u8, 255)), weights({48, inputs, 3, 3})});
    }
  }
}

void conversions(Sketch& s) {
  Maker make(s);
  for (int i = 0; i < 40; ++i) {
    const Shape shape = i == 0 ? Shape{3, 40, 900} : make.list(3, 1, 20);
    const DataType dtype = i % 8 == 7 ? i32 : make.any_type();
    Quantization quantization{.axis = make.from(0, 2)};
    for (int64_t k = 0; k < (i % 2 == 0 ? 1 : shape[quantization.axis]); ++k) {
      quantization.scales.push_back(static_cast<float>(make.from(1, 8)) / 512);
      quantization.zero_points.push_back(dtype == i32 ? 0 : make.level(dtype));
    }
    s.add(op::Quantize{dtype, quantization}, {s.input(shape)});
    s.add(op::Dequantize{quantization}, {make.data(shape, dtype)});
    s.add(op::DynamicQuantize{make.from(0, 2), make.flip()},
          {s.input(shape, f32, i % 3 - 2, i % 4)});
  }
  const Value odd = s.given(Tensor::from<float>({9}, {NAN, 0.5, 1.5, -2.5, -0.0, 9, -3, 4, 7}));
  s.add(op::Quantize{i8, {{1}, {1}}}, {odd});
  s.add(op::DynamicQuantize{}, {odd});
  s.add(op::DynamicQuantize{1}, {s.input({3, 0})});
  s.add(op::DynamicQuantize{}, {s.input({20}, f32, 0, 0)});
}

void elementwise(Sketch& s) {
  Maker make(s);
  for (int i = 0; i < 120; ++i) {
    const Shape shape = i == 0 ? Shape{3, 40, 900} : make.list(3, 1, 30);
    Shape other = shape;
    other[make.from(0, 2)] = 1;
    const DataType a = i % 10 == 9 ? i32 : make.any_type();
    const DataType b = make.flip() ? a : make.any_type();
    const DataType to = i % 10 == 8 ? i32 : make.any_type();
    const bool product = i % 3 == 0 && a != i32;
    const int64_t most = product ? 1 : (i % 4 == 0 ? 1 << 20 : 1 << 14);
    const auto term = [&](DataType dtype) {
      return op::Term{dtype == i32 ? 0 : make.level(dtype),
                      static_cast<int32_t>(product ? 1 : make.from(-most, most))};
    };
    const double size = (a == i32 ? 0x1p31 : Maker::size(a)) *
                        (product ? Maker::size(b) : static_cast<double>(most));
    Values operands = {make.data(shape, a), make.data(make.flip() ? shape : other, b)};
    operands.resize(product || i % 5 != 0 ? 2 : 1);
    s.add(
        op::IntegerBinary{product, term(a), term(b), Maker::multiplier(size, to), make.result(to)},
        operands);
    if (a != i32 && i % 4 == 0) {
      s.add(op::Lookup{},
            {operands[0], make.data({size_of(a) == 1 ? 256 : 65536}, make.flip() ? a : to)});
    }
  }
}

void reductions(Sketch& s) {
  Maker make(s);
  constexpr std::array kReductions = {Reduction::mean, Reduction::sum, Reduction::maximum,
                                      Reduction::minimum};
  for (int i = 0; i < 100; ++i) {
    const size_t rank = make.from(1, 2);
    const DataType dtype = make.any_type();
    const Value x =
        make.data(join({{make.from(1, 2)}, make.list(rank, 9, 14), {make.from(1, 70)}}), dtype);
    const op::Pool pool{.reduction = kReductions[i % 4],
                        .kernel = make.list(rank, 1, 5),
                        .window = random_window(make, rank),
                        .round_up = make.flip(),
                        .count_padding = make.flip()};
    const op::Reduce reduce{.reduction = pool.reduction};
    const Value axes =
        s.list(std::array<Shape, 4>{Shape{1}, {-1}, {0, 2}, {1, 2}}[make.from(0, 3)]);
    if (i % 4 < 2) {
      s.add(op::IntegerPool{pool, make.rescaling(dtype, 1 + (4 * (i % 4)))}, {x});
      s.add(op::IntegerReduce{reduce, make.rescaling(dtype, 1 + (30 * (i % 4)))}, {x, axes});
    } else {
      s.add(reduce, {x, axes});
    }
    if (pool.reduction == Reduction::maximum) {
      s.add(pool, {x});
    }
    s.add(
        op::ArgExtreme{
            .axis = make.from(0, 2), .largest = make.flip(), .last_of_equals = make.flip()},
        {x});
    if (i % 5 == 0) {
      const DataType to = make.any_type();
      s.add(op::IntegerSoftmax{Maker::multiplier(0.1, to), make.result(to)},
            {x, make.constant({size_of(dtype) == 1 ? 256 : 65536}, i32, 0, 1 << 30)});
    }
  }
}

void resizes(Sketch& s) {
  Maker make(s);
  for (int i = 0; i < 40; ++i) {
    const DataType dtype = make.byte_type();
    const Shape shape =
        join({{make.from(1, 2)}, make.list(2, 1, 12), {make.from(1, i == 3 ? 300 : 30)}});
    const op::Resize resize{
        .interpolation = op::Interpolation::linear,
        .coordinates = i % 2 == 0 ? op::Coordinates::half_pixel : op::Coordinates::align_corners,
        .axes = {1, 2}};
    const Shape sizes = {i % 5 == 0 ? shape[1] : make.from(1, 30),
                         i % 4 == 0 ? shape[2] : make.from(1, 30)};
    s.add(op::IntegerResize{resize, {make.level(dtype), 0.9F, make.result(make.byte_type())}},
          {make.data(shape, dtype), {}, {}, s.list(sizes)});
  }
}

}  // namespace

std::vector<Case> integer_cases() {
  return {{"products", products},
          {"convolutions", convolutions},
          {"usual_convolutions", usual_convolutions},
          {"three_by_three_convolutions", three_by_three_convolutions},
          {"extreme_layers", extreme_layers},
          {"conversions", conversions},
          {"elementwise", elementwise},
          {"reductions", reductions},
          {"resizes", resizes}};
}

}  // namespace trivet::test

// Conformance cases for products, convolutions, pools, attention and recurrent layers.
#include <cmath>

#include "backend/cases.h"
#include "backend/dice.h"

namespace trivet::test {
namespace {

// Adds the node with a bias and a residual, which takes the result's shape from a first try.
void add_with_epilogue(Sketch& s, const Op& op, Value x, Value weights) {
  const Value bare = apply(op, {x, weights});
  s.output(bare);
  const Shape shape = *to_shape(bare.shape());
  s.add(op, {x, weights, s.weights({shape.back()}), s.temporary(shape)});
}

void products(Sketch& s) {
  Dice dice;
  for (int i = 0; i < 60; ++i) {
    const int64_t rows = dice.from(1, 70);
    const int64_t depth = i % 10 == 0 ? dice.from(500, 1200) : dice.from(0, 40);
    const int64_t columns = dice.from(1, 150);
    const op::MatMul matmul{dice.flip(), dice.flip(), dice.activation()};
    const std::array<Shape, 5> batches = {Shape{}, {1}, {3}, {2, 1}, {2, 3}};
    const Shape a = join(
        {batches[dice.from(0, 4)], matmul.transpose_a ? Shape{depth, rows} : Shape{rows, depth}});
    const Shape b = join({batches[dice.from(0, depth > 40 ? 1 : 4)],
                          matmul.transpose_b ? Shape{columns, depth} : Shape{depth, columns}});
    add_with_epilogue(s, matmul, s.input(a), dice.flip() ? s.weights(b) : s.input(b));
  }
}

void vector_products(Sketch& s) {
  s.add(op::MatMul{}, {s.input({33}), s.weights({33})});
  s.add(op::MatMul{}, {s.input({33}), s.input({2, 33, 5})});
  s.add(op::MatMul{}, {s.input({2, 5, 33}), s.input({33})});
  const Value square = s.temporary({40, 40});
  s.add(op::MatMul{}, {square, s.weights({40, 40}), {}, square});  // must not work in place
}

void convolutions(Sketch& s) {
  Dice dice;
  for (int i = 0; i < 120; ++i) {
    const size_t rank = i % 8 == 0 ? 3 : dice.from(1, 2);
    const bool depthwise = i % 3 == 0;
    const int64_t groups = depthwise ? dice.from(2, 40) : dice.from(1, 2) * dice.from(1, 2);
    const int64_t inputs = depthwise ? 1 : dice.from(1, i % 10 == 1 ? 90 : 9);
    const int64_t outputs = depthwise ? 1 : dice.from(1, i % 10 == 2 ? 90 : 20);
    const op::Conv conv{random_window(dice, rank), groups, dice.activation()};
    const Shape x =
        join({{dice.from(1, 2)}, dice.list(rank, 9, rank == 3 ? 9 : 17), {groups * inputs}});
    const Shape w = join({{groups * outputs, inputs}, dice.list(rank, 1, rank == 3 ? 3 : 5)});
    add_with_epilogue(s, conv, s.input(x), i % 4 == 2 ? s.input(w) : s.weights(w));
  }
}

void usual_convolutions(Sketch& s) {
  add_with_epilogue(s, op::Conv{.activation = kRelu6}, s.input({1, 14, 14, 600}),
                    s.weights({70, 600, 1, 1}));
  add_with_epilogue(s, op::Conv{.window = {.pads = {1, 1, 1, 1}}}, s.input({1, 14, 15, 130}),
                    s.weights({140, 130, 3, 3}));
  add_with_epilogue(s, op::Conv{.window = {.strides = {2, 2}, .pads = {3, 3, 3, 3}}},
                    s.input({1, 40, 40, 3}), s.weights({64, 3, 7, 7}));
  add_with_epilogue(s, op::Conv{.window = {.pads = {3, 3, 3, 3}}}, s.input({1, 2, 1, 4}),
                    s.weights({5, 4, 7, 7}));
  for (const int64_t kernel : {3, 5, 7}) {
    for (const int64_t stride : {1, 2}) {
      const op::Window window{.strides = {stride, stride}, .pads = Shape(4, kernel / 2)};
      add_with_epilogue(s, op::Conv{window, 48, kSilu}, s.input({2, 27, 28, 48}),
                        s.weights({48, 1, kernel, kernel}));
    }
  }
}

// Long enough for their patches to be read in place.
void wide_convolutions(Sketch& s) {
  Dice dice;
  for (int i = 0; i < 40; ++i) {
    const size_t rank = dice.from(1, 2);
    const int64_t inputs = dice.from(1, 4);
    const Shape x =
        join({{dice.from(1, 2)}, dice.list(rank - 1, 7, 8), {dice.from(80, 250), inputs}});
    add_with_epilogue(
        s, op::Conv{random_window(dice, rank), 1, dice.activation()}, s.input(x),
        s.weights(join({{dice.from(1, i % 8 == 0 ? 80 : 20), inputs}, dice.list(rank, 1, 4)})));
  }
}

// Large enough for Winograd's tiles of either size, which the maps seldom fill.
void three_by_three_convolutions(Sketch& s) {
  Dice dice;
  for (int i = 0; i < 16; ++i) {
    const int64_t inputs = dice.from(20, 70);
    const op::Conv conv{.window = {.pads = dice.list(4, 0, 2)}, .activation = dice.activation()};
    const Shape map = i % 2 == 0 ? dice.list(2, 10, 13) : dice.list(2, 20, 27);
    add_with_epilogue(s, conv, s.input(join({{dice.from(1, 2)}, map, {inputs}})),
                      s.weights({dice.from(20, 140), inputs, 3, 3}));
  }
}

// Large enough to be joined into strips, whatever the cache.
void separable_convolutions(Sketch& s) {
  Dice dice;
  for (int i = 0; i < 9; ++i) {
    const int64_t channels = dice.from(40, 50);
    const int64_t inputs = i % 3 == 0 ? channels : dice.from(1, 3);
    const auto pointwise = [&](Value x, int64_t columns, Value residual) {
      return apply(op::Conv{.activation = dice.activation()},
                   {x, s.weights({columns, x.shape().back().value(), 1, 1}),
                    dice.flip() ? s.temporary({columns}) : Value(), residual});
    };
    const Value x = s.temporary({2, dice.from(70, 75), 72, inputs});
    const Value weights = s.weights(join({{channels, 1}, dice.list(2, 1, 3)}));
    const Value bias = s.weights({channels});
    const op::Window same{.padding = op::Padding::same_upper};
    const op::Conv conv{i < 3 ? same : random_window(dice, 2), channels, dice.activation()};
    const Value y = apply(conv, {i % 3 == 0 ? x : pointwise(x, channels, {}), weights, bias});
    s.output(i % 3 == 1 ? y : pointwise(y, i < 3 ? inputs : 5, i < 3 ? x : Value()));
  }
}

void transposed_convolutions(Sketch& s) {
  Dice dice;
  for (int i = 0; i < 60; ++i) {
    const size_t rank = dice.from(1, 3);
    const int64_t groups = dice.from(1, 3);
    const int64_t inputs = groups * (i % 10 == 0 ? dice.from(16, 19) : dice.from(1, 6));
    const int64_t outputs = dice.from(1, 20);
    const op::ConvTranspose conv{
        .window = random_window(dice, rank), .groups = groups, .activation = dice.activation()};
    const Shape x = join({{dice.from(1, 2)}, dice.list(rank, 7, rank == 1 ? 300 : 8), {inputs}});
    s.add(conv, {s.input(x), s.weights(join({{inputs, outputs}, dice.list(rank, 1, 4)})),
                 dice.flip() ? s.weights({groups * outputs}) : Value()});
  }
}

void pools(Sketch& s) {
  Dice dice;
  for (int i = 0; i < 90; ++i) {
    const size_t rank = dice.from(1, 2);
    const op::Pool pool{
        .reduction = std::array{Reduction::maximum, Reduction::mean, Reduction::sum}[i % 3],
        .kernel = dice.list(rank, 1, 5),
        .window = random_window(dice, rank),
        .round_up = dice.flip(),
        .count_padding = dice.flip()};
    s.add(pool, {s.input(join({{dice.from(1, 2)}, dice.list(rank, 9, 20), {dice.from(1, 40)}}))});
  }
  for (const int64_t kernel : {5, 13}) {  // one axis after the other
    const op::Pool pool{Reduction::maximum, {kernel, kernel}, {.pads = Shape(4, kernel / 2)}};
    s.add(pool, {s.input({2, 13, 15, 70})});
    s.add(pool, {s.input({1, 14, 13, 70}, DataType::i8, -128, 128)});
  }
}

void attention_heads(Sketch& s) {
  using op::HeadLayout;
  Dice dice;
  const auto layout = [&] { return static_cast<HeadLayout>(dice.from(0, 1)); };
  for (int i = 0; i < 50; ++i) {
    const op::Attention attention{.scale = i % 2 == 0 ? std::optional(0.3F) : std::nullopt,
                                  .causal = dice.flip(),
                                  .zero_masked_rows = dice.flip(),
                                  .query = layout(),
                                  .key = layout(),
                                  .value = layout(),
                                  .output = layout()};
    const int64_t shared = dice.from(1, 2);
    const int64_t heads = shared * dice.from(1, 3);
    const int64_t queries = dice.from(1, 60);
    const int64_t keys = i % 6 == 1 ? dice.from(257, 600) : dice.from(1, 90);
    const int64_t depth = dice.from(1, 40);
    const auto operand = [&](HeadLayout order, int64_t count, int64_t positions, int64_t size) {
      const int64_t batch = dice.from(0, 4) == 0 ? 1 : 2;
      return s.input(order == HeadLayout::heads_first ? Shape{batch, count, positions, size}
                                                      : Shape{batch, positions, count, size});
    };
    const Value q = operand(attention.query, heads, queries, depth);
    const Value k = operand(attention.key, shared, keys, depth);
    const Value v = operand(attention.value, shared, keys, dice.from(1, 70));
    const auto maybe = [&](int64_t size) { return dice.flip() ? size : 1; };
    Tensor mask = random_tensor({maybe(heads), maybe(queries), maybe(keys)}, i);
    for (float& element : mask.values<float>()) {
      element = element < -0.5 ? -INFINITY : element;
    }
    s.add(attention, {q, k, v, i % 4 == 0 ? Value() : s.given(mask)});
  }
  // Early queries skip whole parts of the keys, and the first part is all masked.
  const Value many = s.input({1, 1, 300, 16}, DataType::f32, -3, 3);
  Tensor late = Tensor::zeros(DataType::f32, {300});
  std::fill_n(late.values<float>().begin(), 200, -INFINITY);
  s.add(op::Attention{.causal = true}, {many, many, many});
  s.add(op::Attention{}, {many, many, many, s.given(late)});
}

void recurrent_layers(Sketch& s) {
  Dice dice;
  for (int i = 0; i < 36; ++i) {
    const auto cell = static_cast<op::Cell>(i % 3);
    const int64_t gates = std::array{1, 3, 4}[i % 3];
    const int64_t steps = dice.from(i < 3 ? 0 : 1, i < 3 ? 0 : 4);
    const int64_t batch = dice.from(1, 14);
    const int64_t hidden = dice.from(1, 24);
    const auto maybe = [&](Value value) { return dice.flip() ? value : Value(); };
    const DataType index = i % 2 == 0 ? DataType::i32 : DataType::i64;
    s.add(op::Recurrent{.cell = cell,
                        .reverse = dice.flip(),
                        .reset_after_product = cell == op::Cell::gru && dice.flip(),
                        .cell_clip = i % 6 == 5 ? std::optional(0.25F) : std::nullopt},
          {s.input({steps, batch, gates * hidden}), s.weights({gates * hidden, hidden}),
           maybe(s.weights({gates * hidden})),
           maybe(s.input({batch}, index, 0, static_cast<double>(steps) + 1)),
           maybe(s.input({batch, hidden})),
           cell == op::Cell::lstm ? maybe(s.input({batch, hidden})) : Value()});
  }
}

void integer_lstm_cells(Sketch& s) {
  const Value tables = s.input({3, 65536}, DataType::i16, -32768, 32768);
  const auto any = [&](const Shape& shape, DataType dtype, double bound) {
    return s.input(shape, dtype, -bound, bound);
  };
  for (int i = 0; i < 8; ++i) {
    const int64_t batch = 1 + (i * 40);
    const int64_t cells = 1 + (i * 5);
    const int64_t width = (4 - (i % 2)) * cells;
    const double bound = i < 6 ? 0x1p14 : 0x1p31;
    const bool normalized = i % 4 >= 2;
    s.add(op::IntegerLstmCell{.coupled_input = i % 2 == 1, .hidden_multiplier = 0x1p-23F},
          {any({batch, width}, DataType::i32, bound), any({batch, width}, DataType::i32, bound),
           any({batch, cells}, DataType::i16, 0x1p15), tables,
           i >= 4 ? any({width - cells}, DataType::i16, 0x1p15) : Value(),
           normalized ? any({width}, DataType::i16, 0x1p15) : Value(),
           normalized ? any({width}, DataType::i32, bound) : Value()});
  }
}

void detections(Sketch& s) {
  Dice dice;
  for (int i = 0; i < 40; ++i) {
    const int64_t batch = dice.from(1, 3);
    const int64_t boxes = dice.from(0, 150);
    Tensor scores = random_tensor({batch, boxes, dice.from(2, 21)}, i, DataType::f32, 0, 12);
    for (float& score : scores.values<float>()) {  // many ties, and some that are no numbers
      score = score < 0.2F ? std::nanf("") : std::floor(score);
    }
    s.add(op::SelectDetections{.most = dice.from(0, 200),
                               .least_score = static_cast<float>(dice.from(0, 12)),
                               .overlap = 0.2F,
                               .first_class = dice.from(0, 1),
                               .most_per_class =
                                   i % 2 == 0 ? std::optional(dice.from(0, 30)) : std::nullopt,
                               .classes_per_box = i % 2 == 0 ? 1 : dice.from(1, 4)},
          {s.input({batch, boxes, 4}) + s.given(Tensor::from<float>({4}, {0, 0, 1.5, 1.5})),
           s.given(scores)});
  }
}

}  // namespace

std::vector<Case> layer_cases() {
  return {{"products", products},
          {"vector_products", vector_products},
          {"convolutions", convolutions},
          {"usual_convolutions", usual_convolutions},
          {"wide_convolutions", wide_convolutions},
          {"three_by_three_convolutions", three_by_three_convolutions},
          {"separable_convolutions", separable_convolutions},
          {"transposed_convolutions", transposed_convolutions},
          {"pools", pools},
          {"attention", attention_heads},
          {"recurrent_layers", recurrent_layers},
          {"integer_lstm_cells", integer_lstm_cells},
          {"detections", detections}};
}

}  // namespace trivet::test

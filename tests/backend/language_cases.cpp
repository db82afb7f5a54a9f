// Conformance cases for the operators of language models.
#include <limits>

#include "backend/cases.h"
#include "backend/dice.h"
#include "support/blocks.h"

namespace trivet::test {
namespace {

constexpr int64_t kPage = op::CachedAttention::kPage;

Value product(Sketch& sketch, const op::BlockMatMul& matmul, Value x, Value bias = {},
              Value residual = {}) {
  const Tensor bytes = random_blocks(matmul.matrix, sketch.graph.value_count());
  return apply(matmul, {x, sketch.graph.constant(bytes), bias, residual});
}

void block_products(Sketch& sketch) {
  Dice dice;
  for (const BlockFormat& format : block_formats()) {
    for (const int64_t rows : {int64_t{1}, dice.from(2, 8)}) {
      const int64_t depth = dice.flip() ? dice.from(1, 300) : 256;
      const int64_t columns = dice.from(1, 50);
      sketch.output(product(sketch, {{format, depth, columns}, dice.from(0, 3) == 0},
                            sketch.input({rows, depth}),
                            dice.flip() ? sketch.weights({columns}) : Value(),
                            dice.flip() ? sketch.temporary({rows, columns}) : Value()));
    }
  }
}

// With several passes, pieces of rows, and widths of columns.
void large_block_products(Sketch& sketch) {
  const BlockFormat deep{Codes::bits6, 256, false, false, Multipliers::bytes};
  sketch.output(product(sketch, {{{Codes::bits4}, 1216, 40}}, sketch.input({2, 4, 1216})));
  sketch.output(product(sketch, {{deep, 1280, 150}}, sketch.input({3, 1280})));
  sketch.output(product(sketch, {{{Codes::bits8}, 64, 1100}}, sketch.input({64})));
  sketch.output(product(sketch, {{{Codes::bits8}, 32, 20}}, sketch.input({277, 32})));
  sketch.output(product(sketch, {{{Codes::f16, 1}, 300, 150}}, sketch.input({7, 300})));
}

// Its result is exactly -1 or 1 times the scale, so every backend rounds the same rows.
Value exact_norm(Sketch& sketch, int64_t rows, int64_t depth) {
  Tensor signs = random_tensor({rows, depth}, sketch.graph.value_count());
  for (float& x : signs.values<float>()) {
    x = x < 0 ? -2 : 2;
  }
  return layer_norm(unary(UnaryFunction::negate, sketch.given(signs)), sketch.weights({depth}), {},
                    {.epsilon = 0, .centred = false});
}

void joined_block_products(Sketch& sketch) {
  const op::BlockMatMul four{{{Codes::bits4}, 64, 40}};
  const op::BlockMatMul eight{{{Codes::bits8}, 64, 40}};
  const op::BlockMatMul half{{{Codes::f16, 1}, 64, 40}};
  for (const int64_t rows : {1, 7}) {
    for (const op::BlockMatMul& second : {four, eight, half}) {
      Value x = exact_norm(sketch, rows, 64);
      const Value first = product(sketch, four, x);
      sketch.output(product(sketch, second, x, {}, first));
      sketch.output(product(sketch, four, x));

      x = exact_norm(sketch, rows, 64);
      const Value gate = product(sketch, second, x, sketch.weights({40}));
      const Value up = product(sketch, second.matrix.format.bits() == 8 ? four : second, x,
                               sketch.weights({40}));
      sketch.output(apply(op::Unary{kSilu}, {gate}) * up);
    }
    // Others read what would otherwise never be stored.
    for (int kept = 0; kept < 4; ++kept) {
      const Value x = exact_norm(sketch, rows, 64);
      const Value gate = product(sketch, four, x);
      const Value up = product(sketch, four, x);
      const Value active = gelu(gate);
      sketch.output(up * active);
      sketch.output(std::array{x, gate, up, active}[kept]);
    }
  }
}

void block_gathers(Sketch& sketch) {
  for (const BlockFormat& format : block_formats()) {
    const op::BlockMatrix matrix{format, 270, 21};
    sketch.add(op::BlockGather{matrix},
               {sketch.graph.constant(random_blocks(matrix, 1)),
                sketch.input({2, 3}, format.offsets ? DataType::i32 : DataType::i64, 0, 21)});
  }
}

void rotations(Sketch& sketch) {
  for (const auto& [depth, pairs] : {std::pair(64, 32), {80, 16}, {7, 3}, {96, 0}}) {
    const Shape shape = {5, 3, depth};
    for (const Value x : {sketch.input(shape), sketch.temporary(shape)}) {
      sketch.add(op::Rotate{}, {x, sketch.input({5, pairs}), sketch.input({5, pairs})});
    }
    for (const Value x : {sketch.input(shape), sketch.temporary(shape)}) {
      sketch.add(op::Rotate{.neighbours = true},
                 {x, sketch.input({5, pairs}), sketch.input({5, pairs})});
    }
  }
}

void cached_attention(Sketch& sketch) {
  struct Sizes {
    int64_t tokens, heads, groups, depth, position, window;
  };
  for (const auto [tokens, heads, groups, depth, position, window] :
       std::vector<Sizes>{{1, 1, 1, 8, 0, 0},
                          {1, 6, 2, 80, 63, 0},
                          {1, 8, 1, 16, 600, 0},
                          {1, 2, 2, 20, 575, 70},
                          {9, 4, 4, 64, 0, 0},
                          {70, 3, 1, 16, 230, 0},
                          {40, 2, 1, 8, 500, 3},
                          {5, 100, 1, 4, 59, 1}}) {
    const int64_t pages = (position + tokens + kPage - 1) / kPage;
    sketch.add(op::CachedAttention{.scale = 0.7F, .window = window},
               {sketch.input({tokens, heads, depth}), sketch.input({tokens, groups, depth}),
                sketch.input({tokens, groups, depth}),
                sketch.input({pages, groups, 2, kPage * depth}, DataType::f16),
                sketch.given(Tensor::from<int32_t>({}, {static_cast<int32_t>(position)}))});
  }
}

// Each token sees about two in three of a stretch of the keys. Every seventh sees none.
Value ragged_mask(Sketch& sketch, const Shape& shape, Dice& dice) {
  Tensor biases = random_tensor(shape, sketch.graph.value_count());
  const int64_t keys = shape[2];
  for (int64_t token = 0; token < shape[0] * shape[1]; ++token) {
    const int64_t first = dice.from(0, keys - 1);
    const int64_t last = token % 7 == 6 ? -1 : dice.from(first, keys - 1);
    for (int64_t key = 0; key < keys; ++key) {
      if (key < first || key > last || dice.from(0, 2) == 0) {
        biases.values<float>()[(token * keys) + key] = -std::numeric_limits<float>::infinity();
      }
    }
  }
  return cast(sketch.given(biases), DataType::f16);
}

void masked_attention(Sketch& sketch) {
  struct Sizes {
    int64_t batch, tokens, heads, groups, depth, value_depth, positions, keys;
  };
  Dice dice;
  for (const auto [batch, tokens, heads, groups, depth, value_depth, positions, keys] :
       std::vector<Sizes>{{1, 1, 1, 1, 8, 8, 1, 1},
                          {1, 1, 6, 2, 80, 24, 70, 65},
                          {1, 1, 8, 1, 16, 16, 600, 600},
                          {2, 7, 2, 1, 20, 7, 640, 577},
                          {3, 9, 4, 4, 64, 64, 20, 9},
                          {1, 70, 3, 1, 16, 16, 300, 300},
                          {1, 5, 100, 1, 4, 4, 64, 64}}) {
    const Value query = sketch.input({batch, tokens, heads, depth});
    const Value key = sketch.input({batch, positions, groups, depth}, DataType::f16);
    const Value value = sketch.input({batch, positions, groups, value_depth}, DataType::f16);
    sketch.add(op::MaskedAttention{.scale = 0.7F}, {query, key, value});
    sketch.add(op::MaskedAttention{.scale = 0.7F},
               {query, key, value, ragged_mask(sketch, {batch, tokens, keys}, dice)});
    sketch.add(op::MaskedAttention{.scale = 2, .cap = 3},
               {query, key, value, ragged_mask(sketch, {1, tokens, keys}, dice),
                sketch.input({heads}, DataType::f32, -4, 4)});
  }
}

}  // namespace

std::vector<Case> language_cases() {
  return {{"block_products", block_products},
          {"large_block_products", large_block_products},
          {"joined_block_products", joined_block_products},
          {"block_gathers", block_gathers},
          {"rotations", rotations},
          {"cached_attention", cached_attention},
          {"masked_attention", masked_attention}};
}

}  // namespace trivet::test

// The `opencl` backend's rules for matrix products and attention.
#include <cmath>

#include "backend/matrices.h"
#include "backend/opencl/layers.h"
#include "backend/opencl/rule.h"

namespace trivet::opencl {
namespace {

// Attention takes its queries in turns, whose scores are at most about so many.
constexpr int64_t kMostScores = int64_t{16} << 20;

bool transposes_b(const Op& op) {
  const auto* matmul = op.as<op::MatMul>();
  return matmul != nullptr ? matmul->transpose_b : op.as<op::IntegerMatMul>()->transpose_b;
}

// As [batch, depth, columns].
Arrangement arrange_matrices(const Op& op, const Shape& weights) {
  const Matrices b(weights, transposes_b(op));
  const int64_t count = element_count(b.batch);
  return b.depth_last ? Arrangement{{count, b.free, b.depth}, {0, 2, 1}}
                      : Arrangement{{count, b.depth, b.free}, {0, 1, 2}};
}

void lower_matmul(Emitter& emitter) {
  const auto* matmul = emitter.op().as<op::MatMul>();
  const Matrices a(emitter.operand(0).shape, matmul == nullptr || !matmul->transpose_a);
  const Matrices b(emitter.operand(1).shape, transposes_b(emitter.op()));
  LayerCall call = whole_call(emitter, arrange_matrices(emitter.op(), emitter.operand(1).shape));
  if (!a.depth_last) {
    const Shape upright = {element_count(a.batch), a.free, a.depth};
    Location& data = call.operands[LayerCall::data];
    const View transposed{data, {a.free * a.depth, 1, a.free}};
    data = emitter.temporary(upright);
    emitter.copy(upright, DataType::f32, transposed, dense(data, upright));
  }

  const size_t rank = std::max(a.batch.size(), b.batch.size());
  Shape batch(emitter.result().shape.begin(), emitter.result().shape.begin() + rank);
  Shape y_strides = strides_of(batch);
  for (int64_t& stride : y_strides) {
    stride *= a.free * b.free;
  }
  const int64_t rows = a.free * b.take_shared_axes(batch);
  const Walk walk =
      walk_over(batch, {a.strides(rank, a.free * a.depth), b.strides(rank, b.depth * b.free),
                        y_strides, a.strides(rank, a.free)});
  emit_product(emitter,
               matrix_product(walk, {.rows = rows, .columns = b.free, .depth = b.depth},
                              {a.depth, b.free, b.free}),
               std::move(call));
}

// Two products with a softmax between, so that it has the products' tiles and their tuning.
void lower_attention(Emitter& emitter) {
  constexpr auto kHeadsFirst = op::HeadLayout::heads_first;
  const op::Attention& attention = *emitter.op().as<op::Attention>();
  const Heads q(emitter.operand(0).shape, attention.query);
  const Heads k(emitter.operand(1).shape, attention.key);
  const Heads v(emitter.operand(2).shape, attention.value);
  const Heads y(emitter.result().shape, attention.output);
  const int64_t queries = y.sizes[2];
  const int64_t keys = k.sizes[2];
  const int64_t depth = q.sizes[3];
  const int64_t groups = std::max(k.sizes[1], v.sizes[1]);
  const int64_t group_size = y.sizes[1] / groups;
  const Shape heads = {y.sizes[0], groups, group_size};

  const Heads turned({k.sizes[0], k.sizes[1], depth, keys}, kHeadsFirst);
  const Location key_columns = emitter.temporary(turned.sizes);
  emitter.copy(turned.sizes, DataType::f32,
               {emitter.input(1), {k.strides[0], k.strides[1], 1, k.strides[2]}},
               {key_columns, turned.strides});

  const int64_t row_scores = std::max<int64_t>(element_count(heads) * keys, 1);
  const int64_t turn = std::clamp<int64_t>(kMostScores / row_scores, 1, queries);
  const Location scores = emitter.temporary({turn, row_scores});
  const Location output = emitter.output();
  const View mask = emitter.has(3) ? emitter.broadcast(3, 4) : View{{}, Shape(4)};
  const auto from_row = [](Location start, int64_t row, int64_t stride) {
    return start.present() ? start + (row * stride * int64_t{sizeof(float)}) : start;
  };
  for (int64_t first = 0; first < queries; first += turn) {
    const int64_t rows = std::min(turn, queries - first);
    const Shape lines = {y.sizes[0], y.sizes[1], rows};
    const Shape s = Heads({lines[0], lines[1], rows, keys}, kHeadsFirst).grouped(group_size, false);
    emit_product(
        emitter,
        matrix_product(
            walk_over(heads, {q.grouped(group_size, false), turned.grouped(group_size, true), s}),
            {.rows = rows, .columns = keys, .depth = depth}, {q.strides[2], keys, keys}),
        plain_call(emitter, from_row(emitter.input(0), first, q.strides[2]), key_columns, scores));
    emitter.emit_teams(
        {"weigh_scores", {"normalization.cl"}},
        Scores{.mask = walk_over(lines, {{mask.strides[0], mask.strides[1], mask.strides[2]}}),
               .mask_step = narrow(mask.strides[3]),
               .scale = attention.scale.value_or(
                   1 / std::sqrt(static_cast<float>(std::max<int64_t>(depth, 1)))),
               .queries = narrow(rows),
               .first_sees = narrow(attention.causal ? keys - queries + first + 1 : keys),
               .zero_masked_rows = attention.zero_masked_rows ? 1 : 0},
        {element_count(lines), keys, 1}, {scores, from_row(mask.location, first, mask.strides[2])});
    emit_product(
        emitter,
        matrix_product(
            walk_over(heads, {s, v.grouped(group_size, true), y.grouped(group_size, false)}),
            {.rows = rows, .columns = v.sizes[3], .depth = keys},
            {keys, v.strides[2], y.strides[2]}),
        plain_call(emitter, scores, emitter.input(2), from_row(output, first, y.strides[2])));
  }
}

constexpr std::array kRules = {
    Rule{&op::MatMul::kind, lower_matmul, float32_only, arrange_matrices},
    Rule{&op::IntegerMatMul::kind, lower_matmul, nullptr, arrange_matrices},
    Rule{&op::Attention::kind, lower_attention, float32_only},
};

}  // namespace

std::span<const Rule> linear_rules() {
  return kRules;
}

}  // namespace trivet::opencl

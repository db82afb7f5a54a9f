// The `cpu` backend's rules for matrix products and attention.
#include <algorithm>
#include <cmath>

#include "backend/cpu/packing.h"
#include "backend/cpu/rule.h"
#include "backend/cpu/tiling.h"
#include "backend/matrices.h"
#include "trivet/operators/linear.h"

namespace trivet::cpu {
namespace {

PackedOperand pack_matmul(Node node, const Packer& packer) {
  const Constant* weights = node.input(1).constant();
  if (weights == nullptr) {
    return {};
  }
  const Matrices b(weights->shape(), node.op().as<op::MatMul>()->transpose_b);
  const MatrixStack stack{.count = element_count(b.batch),
                          .depth = b.depth,
                          .columns = b.free,
                          .transposed = b.depth_last};
  return {1, pack_matrices(packer, *weights, stack, packer.target.relaxed_panels(b.depth))};
}

void lower_matmul(Emitter& emitter) {
  using Right = kernels::MatMul::Right;
  const op::MatMul& matmul = *emitter.op().as<op::MatMul>();
  Matrices a(emitter.operand(0).shape, !matmul.transpose_a);
  const Matrices b(emitter.operand(1).shape, matmul.transpose_b);
  const size_t rank = std::max(a.batch.size(), b.batch.size());
  Shape batch(emitter.result().shape.begin(), emitter.result().shape.begin() + rank);

  Location left = emitter.input(0);
  if (!a.depth_last) {
    const Shape upright = {element_count(a.batch), a.free, a.depth};
    const View transposed{left, {a.free * a.depth, 1, a.free}};
    left = emitter.temporary(upright);
    emitter.copy(upright, DataType::f32, transposed, dense(left, upright));
  }

  const kernels::Panels panels{emitter.layout(), b.depth, b.free};
  const Shape a_strides = a.strides(rank, a.free * a.depth);
  const Shape b_strides = b.strides(rank, emitter.has_packed() ? panels.size() : b.depth * b.free);
  Shape y_strides = strides_of(batch);
  for (int64_t& stride : y_strides) {
    stride *= a.free * b.free;
  }
  a.free *= b.take_shared_axes(batch);

  const Right unpacked = b.depth_last ? Right::transposed : Right::plain;
  emitter.emit(
      kernels::MatMul{.batch = make_walk<3>(batch, {&a_strides, &b_strides, &y_strides}),
                      .tiling = tile_product(emitter, {.batch = element_count(batch),
                                                       .rows = a.free,
                                                       .columns = b.free,
                                                       .depth = b.depth,
                                                       .packs_right = !emitter.has_packed()}),
                      .layout = panels.layout,
                      .left_stride = a.depth,
                      .output_stride = b.free,
                      .form = emitter.has_packed() ? Right::packed : unpacked,
                      .activation = matmul.activation},
      {left, emitter.has_packed() ? emitter.packed() : emitter.input(1), emitter.output_over({3}),
       emitter.input(2), emitter.input(3)});
}

// The mask's location and layout, with its keys written out if they were broadcast.
std::pair<Location, Heads> attention_mask(Emitter& emitter, int64_t keys) {
  constexpr size_t kMask = kernels::Attention::mask;
  Shape shape = emitter.has(kMask) ? emitter.operand(kMask).shape : Shape{};
  shape.insert(shape.begin(), 4 - shape.size(), 1);
  Location location = emitter.input(kMask);
  if (location.present() && shape[3] != keys) {
    shape[3] = keys;
    location = emitter.temporary(shape);
    emitter.copy(shape, DataType::f32, emitter.broadcast(kMask, 4), dense(location, shape));
  }
  return {location, Heads(shape, op::HeadLayout::heads_first)};
}

void lower_attention(Emitter& emitter) {
  const op::Attention& attention = *emitter.op().as<op::Attention>();
  const Heads q(emitter.operand(0).shape, attention.query);
  const Heads k(emitter.operand(1).shape, attention.key);
  const Heads v(emitter.operand(2).shape, attention.value);
  const Heads y(emitter.result().shape, attention.output);
  const int64_t keys = k.sizes[2];
  const int64_t depth = q.sizes[3];
  const auto [mask, m] = attention_mask(emitter, keys);

  const int64_t groups = std::max(k.sizes[1], v.sizes[1]);
  const int64_t group_size = y.sizes[1] / groups;
  const std::array strides = {q.grouped(group_size, false), k.grouped(group_size, true),
                              v.grouped(group_size, true), m.grouped(group_size, false),
                              y.grouped(group_size, false)};
  const auto heads =
      make_walk<5>({y.sizes[0], groups, group_size},
                   {&strides[0], &strides[1], &strides[2], &strides[3], &strides[4]});

  // Each task packs its head's keys and values, so a head is split only where heads are too few.
  const int64_t queries = y.sizes[2];
  const int64_t tasks = emitter.tasks_for(kCostOfMultiplyAdd * static_cast<double>(keys) *
                                          static_cast<double>(heads.size() * queries) *
                                          static_cast<double>(depth + v.sizes[3]));
  const int64_t piece = ceil_divide(queries, ceil_divide(tasks, heads.size()));
  const int64_t part_bytes = kernels::Attention::kMostKeysInAPart * (depth + v.sizes[3]) * 4;
  const int64_t parts_in_cache =
      std::clamp<int64_t>(emitter.target().l2_bytes / 2 / part_bytes, 1, 255);
  const bool has_many_queries = queries >= kernels::Attention::kQueriesAtOnce;
  emitter.emit(
      kernels::Attention{
          .heads = heads,
          .row_strides = {q.strides[2], k.strides[2], v.strides[2],
                          m.sizes[2] == 1 ? 0 : m.strides[2], y.strides[2]},
          .queries = {queries, round_up(piece, kernels::Attention::kQueriesAtOnce)},
          .keys = keys,
          .depth = depth,
          .value_depth = v.sizes[3],
          .layout = emitter.target().relaxed_panels(has_many_queries ? depth : 0),
          .scale = attention.scale.value_or(1 / std::sqrt(static_cast<float>(depth))),
          .packed_parts = static_cast<uint8_t>(has_many_queries ? parts_in_cache : 1),
          .causal = attention.causal,
          .zero_masked_rows = attention.zero_masked_rows},
      {emitter.input(0), emitter.input(1), emitter.input(2), mask, emitter.output()});
}

constexpr std::array kRules = {
    Rule{&op::MatMul::kind, lower_matmul, float32_with_activation<op::MatMul>, pack_matmul},
    Rule{&op::Attention::kind, lower_attention, float32_only},
};

}  // namespace

std::span<const Rule> linear_rules() {
  return kRules;
}

}  // namespace trivet::cpu

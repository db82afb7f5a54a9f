// The checks of the kernels that are built on products of float matrices.
#include "kernels/validation/checks.h"

namespace trivet::kernels::validation {

bool check(const MatMul& kernel, const Context& context) {
  const Tiling& tiling = kernel.tiling;
  return context.has(MatMul::left, MatMul::right, MatMul::output) && is_sound(kernel.batch) &&
         is_sound(tiling, kernel.layout, context.abilities) &&
         fits(kernel.batch.size(), tiling.tiles()) && fits(tiling.rows.total, kernel.left_stride) &&
         fits(tiling.rows.total, kernel.output_stride) &&
         kernel.form <= MatMul::Right::transposed &&
         (kernel.form == MatMul::Right::packed || !kernel.layout.bf16) &&
         is_sound(kernel.activation);
}

bool check(const Attention& kernel, const Context& context) {
  using enum Attention::Operand;
  const auto has_rows = [&](Attention::Operand operand, int64_t rows) {
    return fits(rows, kernel.row_strides[operand]);
  };
  const auto can_pack = [&](int64_t depth) {
    return fits(depth) && fits(kernel.packed_parts, Attention::kMostKeysInAPart, spread(depth));
  };
  const int64_t queries = kernel.queries.total;
  return context.has(query, key, value, output) && is_sound(kernel.heads) &&
         is_sound(kernel.queries) && fits(kernel.heads.size(), queries) &&
         has_rows(query, queries) && has_rows(key, kernel.keys) && has_rows(value, kernel.keys) &&
         has_rows(mask, queries) && has_rows(output, queries) &&
         is_sound(kernel.layout, context.abilities) && kernel.packed_parts > 0 &&
         kernel.value_depth > 0 && can_pack(kernel.depth) && can_pack(kernel.value_depth) &&
         are_flags(kernel.causal, kernel.zero_masked_rows);
}

bool check(const Recurrent& kernel, const Context& context) {
  using enum Recurrent::Operand;
  const bool has_cell = kernel.gates == 4 || context.has(first_cell);
  return context.has(projected, weights, all, last_hidden) &&
         (!has_cell || context.has(last_cell)) && is_one_of(kernel.gates, 1, 3, 4) &&
         is_sound(Panels{kernel.layout, kernel.hidden, kernel.hidden}, context.abilities) &&
         !kernel.layout.bf16 && is_sound(kernel.batch) &&
         fits(kernel.steps, kernel.batch.total, kernel.gates, kernel.hidden) &&
         fits(kernel.batch.piece, kernel.gates, kernel.hidden) &&
         is_sound(kernel.gate_activation) && is_sound(kernel.candidate_activation) &&
         is_sound(kernel.cell_activation) && is_sound(kernel.cell_clip) &&
         are_flags(kernel.reverse, kernel.reset_after_product);
}

}  // namespace trivet::kernels::validation

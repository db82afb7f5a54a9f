// The checks of the kernels that convert quantised data, or work on it element by element.
#include "kernels/validation/checks.h"

namespace trivet::kernels::validation {
namespace {

bool is_sound_term(const IntegerBinary::Term& term, bool product) {
  return is_quantized(term.dtype) && is_level_of(term.dtype, term.zero_point) &&
         (!product || term.weight == 1);
}

// As FixedMultiplier::of gives.
bool is_multiplier(FixedMultiplier multiplier) {
  return multiplier.fraction >= 0 && is_within(multiplier.exponent, -31, 30);
}

bool is_sound_gate(const IntegerLstmCell::Gate& gate) {
  return is_multiplier(gate.input) && is_multiplier(gate.hidden) && is_multiplier(gate.peephole) &&
         is_multiplier(gate.norm) && gate.flat_variance > 0;
}

}  // namespace

bool check(const Conversion& kernel, const Context& context) {
  using enum Conversion::Operand;
  return context.has(input, scales, zero_points, output) && is_sound(kernel.elements) &&
         fits_nonzero(kernel.run_length) && fits_nonzero(kernel.pairs) &&
         is_quantized(kernel.dtype);
}

bool check(const DynamicQuantize& kernel, const Context& context) {
  using enum DynamicQuantize::Operand;
  return context.has(input, output, scales, zero_points) && is_sound(kernel.rows) &&
         fits(kernel.rows.total, kernel.columns) && are_flags(kernel.symmetric);
}

bool check(const Requantize& kernel, const Context& context) {
  using enum DataType;
  const bool suits_result = kernel.result == f32 ? is_one_of(kernel.bias_type, i32, f32)
                                                 : is_one_of(kernel.bias_type, i32, i64) &&
                                                       is_sound(kernel.levels, kernel.result);
  return context.has(Requantize::low, Requantize::output) &&
         (kernel.result == i32 || context.has(Requantize::column_scales)) && suits_result &&
         is_sound(kernel.rows) && fits_nonzero(kernel.rows.total, kernel.columns) &&
         fits_nonzero(kernel.rows_per_scale) && is_sound(kernel.activation);
}

bool check(const IntegerBinary& kernel, const Context& context) {
  using enum IntegerBinary::Operand;
  return context.has(left, right, output) && is_broadcast(kernel.walk, kernel.elements) &&
         are_flags(kernel.product) && is_sound_term(kernel.terms[left], kernel.product) &&
         is_sound_term(kernel.terms[right], kernel.product) &&
         is_sound(kernel.levels, kernel.result);
}

bool check(const Lookup& kernel, const Context& context) {
  return context.has(Lookup::input, Lookup::table, Lookup::output) && is_sound(kernel.elements) &&
         is_narrow(kernel.dtype) && is_word_size(kernel.entry_size);
}

bool check(const IntegerResample& kernel, const Context& context) {
  using enum IntegerResample::Operand;
  return context.has(input, indices, weights, output) && is_resampling(kernel) &&
         are_flags(kernel.last) &&
         (is_sound(kernel.levels, DataType::i8) || is_sound(kernel.levels, DataType::u8));
}

bool check(const IntegerLstmCell& kernel, const Context& context) {
  using enum IntegerLstmCell::Operand;
  constexpr int64_t kMostCells = int64_t{1} << 32;  // whose squares add up within int64
  for (const IntegerLstmCell::Gate& gate : kernel.gates) {
    if (!is_sound_gate(gate)) {
      return false;
    }
  }
  return context.has(from_input, from_hidden, cell, tables, next_hidden, next_cell) &&
         context.has(norm_weights) == context.has(norm_bias) && is_sound(kernel.rows) &&
         is_within(kernel.cells, 1, kMostCells) && fits(kernel.rows.total, kernel.cells) &&
         is_one_of(kernel.table_count, 2, 3) && is_one_of(kernel.first_gate, 0, 1) &&
         is_within(kernel.cell_bits, 0, 15) && kernel.cell_limit >= 0 &&
         is_multiplier(kernel.hidden_multiplier);
}

}  // namespace trivet::kernels::validation

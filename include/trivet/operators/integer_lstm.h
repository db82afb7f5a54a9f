// What a quantised LSTM does between its matrix products.
#pragma once

#include <array>
#include <cstdint>

#include "trivet/op.h"

#pragma GCC visibility push(default)
namespace trivet::op {

// One step. A recurrence feeds each rounding back into the next step, where one step of difference
// grows into several. So this operator keeps the fixed-point arithmetic that such layers are
// quantised for, in place of the rule of integer.h: a product with a multiplier m * 2^e, where m is
// from 1/2 to 1, is rounded after m with halves going up, and after 2^e with halves away from zero.
//
// The gates are input, output, forget and candidate, and `width` is gates * cells. Each gate's
// argument is a saturating int16 sum of both products and the peephole, normalised if there are
// weights for that, and its value is a table's entry, in units of 2^-15.
struct IntegerLstmCell {
  enum Operand : uint8_t {
    from_input,    // int32 [batch, width]
    from_hidden,   // int32 [batch, width]
    cell,          // int16 [batch, cells]
    tables,        // int16 [2 or 3, 65536], as Lookup's: gates, candidate, and last for the cell
    peepholes,     // optional int16 [width - cells]; the output gate sees the new cell
    norm_weights,  // optional int16 [width], for values in units of 2^-10 deviations
    norm_bias,     // int32 [width], with those
  };

  // The first three multiply its terms.
  struct Gate {
    float input = 1;
    float hidden = 1;
    float peephole = 1;
    float norm = 1;             // multiplies (normalised * weight + bias) / 2^10
    int32_t flat_variance = 1;  // stands in for a variance below 1
  };

  // -> (int8 hidden [batch, cells], int16 cell [batch, cells])
  static const OpKind kind;
  std::array<Gate, 4> gates = {};
  bool coupled_input = false;   // the operands lack the input gate, which is 1 - forget
  int32_t cell_bits = 12;       // the cell counts in units of 2^-bits
  int32_t cell_limit = 32768;   // the most that its magnitude may be
  float hidden_multiplier = 1;  // of the output gate times the cell's entry
  int32_t hidden_zero_point = 0;
};

}  // namespace trivet::op
#pragma GCC visibility pop

// Products with matrices in a BlockFormat, and the rounding of their rows.
#pragma once

#include "kernels/panels.h"

namespace trivet::kernels {

// The rows of a product, and the passes in which it takes their depth. Rounded, they lie pass by
// pass, so that a task reads them in order.
struct BlockRows {
  BlockFormat format;
  Split rows;
  Split depths;  // in whole blocks

  int64_t runs_of(int64_t depth) const { return format.blocks(depth) * format.runs(); }
  int64_t rounded_bytes() const {
    return rows.total * runs_of(depths.total) * int64_t{sizeof(RoundedRun)};
  }

  template <class Run>
  RowsOf<Run> pass_of(Run* rounded, Span pass) const {
    return {rounded + (rows.total * runs_of(pass.first)), runs_of(pass.size())};
  }
};

// Makes RoundedRuns, of the input or of what normalising its rows gives.
struct RoundRows {
  enum Operand { input, output, scale, bias };

  BlockRows shape;
  float epsilon = 0;
  bool normalizes = false;
  bool centred = false;

  int64_t tasks() const { return shape.rows.pieces(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

// output = (input @ weights + bias) * activation(input @ gate + gate_bias) + residual, where the
// gate is optional. The residual may be the output.
struct BlockMatMul {
  enum Operand { input, weights, output, bias, residual, gate, gate_bias };

  BlockRows shape;
  Split columns;      // in whole strips
  int64_t width = 0;  // how many columns have their sums in scratch at once; in whole strips
  PanelLayout layout;
  Activation activation;
  bool rounded = true;  // the input is RoundedRuns; otherwise the weights are widened to floats
  bool gated = false;

  int64_t tasks() const { return shape.rows.pieces() * columns.pieces(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

// For each index, a column of the matrix.
struct BlockGather {
  enum Operand { weights, indices, output };

  BlockFormat format;
  Split results;
  int64_t depth = 0;
  int64_t columns = 0;

  int64_t tasks() const { return results.pieces(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

}  // namespace trivet::kernels

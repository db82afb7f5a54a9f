// Matrix products, and the layers that are built on them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "trivet/functions.h"
#include "trivet/op.h"

#pragma GCC visibility push(default)
namespace trivet::op {

// (a, b, [bias [columns]], [residual]) -> activation(a @ b + bias + residual), with NumPy's rules
// for vectors and batches. The residual has the result's shape.
struct MatMul {
  static const OpKind kind;
  bool transpose_a = false;  // the last two axes
  bool transpose_b = false;
  Activation activation = {};
};

enum class HeadLayout : uint8_t {
  heads_first,     // [batch, heads, positions, depth]
  positions_first  // [batch, positions, heads, depth]
};

// (query, key, value, [mask]) -> softmax(scale * query @ key^T + mask) @ value, for each head.
// The query's heads are a multiple of the key's and the value's, which neighbouring ones share.
// Batch and head axes of size 1 broadcast, the query's too. The mask has the query's type, and
// broadcasts to [batch, heads, queries, keys].
struct Attention {
  static const OpKind kind;
  std::optional<float> scale = std::nullopt;  // 1 / sqrt(depth) by default
  bool causal = false;            // the last query sees every key, and each before it one key fewer
  bool zero_masked_rows = false;  // a query whose scores are all -infinity gives 0, not NaN
  HeadLayout query = HeadLayout::heads_first;
  HeadLayout key = HeadLayout::heads_first;
  HeadLayout value = HeadLayout::heads_first;
  HeadLayout output = HeadLayout::heads_first;
};

enum class Cell : uint8_t {
  plain,  // one gate
  gru,    // gates: update, reset, candidate
  lstm,   // gates: input, output, forget, candidate
};

// One direction of a recurrent layer, whose input weights a MatMul has already applied.
// (projected [steps, batch, gates * hidden], weights [gates * hidden, hidden],
//  [bias [gates * hidden]], [lengths [batch]], [hidden [batch, hidden]], [cell [batch, hidden]],
//  [peepholes [3 * hidden]: input, output, forget])
// -> (all [steps, batch, hidden], last hidden, and for an LSTM the last cell).
// The bias belongs to the recurrent product. Steps past a row's length give zeros.
struct Recurrent {
  static const OpKind kind;
  Cell cell = Cell::lstm;
  bool reverse = false;
  std::vector<Activation> activations = {};  // for gates, candidate and cell; empty for the usual
  std::optional<float> clip = std::nullopt;  // bounds each activation's argument
  bool reset_after_product = false;          // GRU
  bool coupled_forget = false;               // LSTM: forget = 1 - input
  std::optional<float> cell_clip = std::nullopt;  // LSTM: bounds the cell itself
};

// (x [batch..., n, n]) -> [batch...]
struct Determinant {
  static const OpKind kind;
};

// (x [..., 1 for real or 2 for complex], [length], [axis: -2]) -> [..., 2]: the discrete Fourier
// transform along an axis, which is first cut or filled with zeros to `length`.
struct Dft {
  static const OpKind kind;
  bool inverse = false;
  // The spectrum is that of a real signal, and has only its first length / 2 + 1 frequencies. The
  // inverse then gives [..., 1], and its length is 2 * (frequencies - 1) by default.
  bool one_sided = false;
};

}  // namespace trivet::op
#pragma GCC visibility pop

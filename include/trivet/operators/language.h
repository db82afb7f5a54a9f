// What language models are made of. All of these compute in float32, and a row of a result has the
// same bits whichever other rows are computed with it.
#pragma once

#include <cstdint>

#include "trivet/block_format.h"
#include "trivet/op.h"

#pragma GCC visibility push(default)
namespace trivet::op {

// An operand that holds such a matrix is uint8 [strips, the bytes of a strip].
struct BlockMatrix {
  BlockFormat format = {};
  int64_t depth = 0;
  int64_t columns = 0;
};

// (x [..., depth], matrix, [bias [columns]], [residual]) -> x @ matrix + bias + residual.
// Against codes, each run of 32 elements of x is first rounded to the nearest multiples of 1 / 127
// of the largest magnitude in it, unless the product is `exact`.
struct BlockMatMul {
  static const OpKind kind;
  enum Operand { data, weights, bias, residual };
  BlockMatrix matrix = {};
  bool exact = false;

  bool rounds() const { return !exact && !matrix.format.holds_floats(); }
};

// (matrix, indices) -> [indices..., depth]: the columns that they choose, from 0 on.
struct BlockGather {
  static const OpKind kind;
  BlockMatrix matrix = {};
};

// (x [tokens, heads, depth], cosines [tokens, pairs], sines [tokens, pairs]): rotary position
// embedding. Elements i and pairs + i of each head turn by angle i, and any after those stay.
struct Rotate {
  static const OpKind kind;
  bool neighbours = false;  // the pairs are elements 2 * i and 2 * i + 1 instead
};

// (query [tokens, heads, depth], key [tokens, groups, depth], value [tokens, groups, depth],
//  cache: float16 [pages, groups, 2, kPage * depth], position: an int32 scalar)
// -> (result, like the query; the cache, with the keys and values written from `position` on).
// Causal attention over the cache, whose groups neighbouring heads share. A page holds keys as
// [depth, kPage], and then values as [kPage, depth]. A cache that is a state is updated in place.
struct CachedAttention {
  static const OpKind kind;
  enum Operand { query, key, value, cache, position };
  static constexpr int64_t kPage = 64;
  float scale = 1;
  int64_t window = 0;  // how many keys a query sees at most, its own included; 0 for all
};

// (query [batch, tokens, heads, depth], key: float16 [batch, positions, groups, depth],
//  value: float16 [batch, positions, groups, value depth],
//  [mask: float16 [batch or 1, tokens, keys]], [sinks [heads]])
// -> [batch, tokens, heads, value depth]: attention over a cache whose order is the caller's.
// The mask is added to the scores of the first `keys` positions, and no others are seen. Keys that
// it hides with -infinity cost little, and a query that sees none gives zeros. A sink is one more
// score, whose value is zeros.
struct MaskedAttention {
  static const OpKind kind;
  enum Operand { query, key, value, mask, sinks };
  float scale = 1;
  float cap = 0;  // unless it is 0, a scaled score s becomes cap * tanh(s / cap)
};

}  // namespace trivet::op
#pragma GCC visibility pop

// Scaled dot-product attention in float32, one head at a time, with the scores kept in cache.
#pragma once

#include "kernels/panels.h"
#include "kernels/walk.h"

namespace trivet::kernels {

struct Attention {
  enum Operand { query, key, value, mask, output, operand_count };

  // Enough to reuse each panel of keys, with few scores to hold. A task starts at a multiple of it.
  static constexpr int64_t kQueriesAtOnce = 4 * kTileRows;
  // Their scores for so many keys stay in the first-level cache.
  static constexpr int64_t kMostKeysInAPart = 256;

  Walk<operand_count> heads;  // where each head of each batch starts
  std::array<int64_t, operand_count> row_strides = {};
  Split queries;
  int64_t keys = 0;
  int64_t depth = 0;
  int64_t value_depth = 0;
  PanelLayout layout;
  float scale = 1;
  uint8_t packed_parts = 1;  // of the keys and values, at once
  bool causal = false;
  bool zero_masked_rows = false;

  int64_t tasks() const { return heads.size() * queries.pieces(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

}  // namespace trivet::kernels

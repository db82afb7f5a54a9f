// Attention over rows of float16 keys and values, as op::MaskedAttention lays them out. A page that
// the mask hides from all of a task's queries is never read.
#pragma once

#include "kernels/attention_parts.h"

namespace trivet::kernels {

// A team is the heads of one batch that share a group. Its rows are those heads, token by token.
struct Teams {
  int64_t batches = 0;
  int64_t groups = 0;
  int64_t heads = 0;  // of one group
  Split tokens;
  int64_t keys = 0;
  int64_t value_depth = 0;

  int64_t count() const { return batches * groups; }
  int64_t rows() const { return tokens.total * heads; }
  int64_t parts() const { return ceil_divide(keys, kKeysInAPart); }
  int64_t partial_floats() const {
    return count() * parts() * rows() * Partial::floats(value_depth);
  }
};

// A task takes some tokens of one team. Where those would not keep the threads busy, `apart` gives
// each task all the tokens and one part of the keys. The output is then a Partial for each team,
// part and row.
struct MaskedAttention {
  enum Operand { query, key, value, mask, sinks, output };

  Teams teams;
  int64_t depth = 0;
  int64_t positions = 0;
  PanelLayout layout;
  float scale = 1;
  float cap = 0;
  bool shares_mask = false;  // between the batches
  bool apart = false;

  int64_t tasks() const { return teams.count() * (apart ? teams.parts() : teams.tokens.pieces()); }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

struct JoinMaskedParts {
  enum Operand { partials, sinks, output };

  Teams teams;

  int64_t tasks() const { return teams.batches; }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

}  // namespace trivet::kernels

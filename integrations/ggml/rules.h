// What this backend makes of each of ggml's operators, and the tables of those rules.
#pragma once

#include <span>

#include "ggml/translator.h"

namespace trivet::ggml {

struct Rule {
  ggml_op op;
  size_t sources;  // how many it reads, of which the last may be absent
  // It may rely on plain layouts, but for a matrix that can be packed.
  bool (*takes)(const ggml_tensor& node);
  void (*translate)(Translator& translator, const Step& step);
  bool takes_matrix = false;  // as its first source
};

std::span<const Rule> elementwise_rules();
std::span<const Rule> movement_rules();
std::span<const Rule> product_rules();
std::span<const Rule> rope_rules();
std::span<const Rule> attention_rules();

// Null if there is none.
const Rule* find_rule(ggml_op op);

// Whether graphs with that node run.
bool supports(const ggml_tensor& node);

// Whether it is better left to ggml, because each run would convert a whole matrix: weights that
// cannot be packed, or blocks that are not weights.
bool would_be_slow(const ggml_tensor& node);

bool only_views(ggml_op op);
bool can_pack(const ggml_tensor& matrix);

// Float32, float16 or bfloat16.
bool holds_floats(const ggml_tensor& tensor);

}  // namespace trivet::ggml

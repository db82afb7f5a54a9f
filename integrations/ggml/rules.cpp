#include "ggml/rules.h"

#include <algorithm>

#include "ggml-backend.h"
#include "trivet/gguf.h"

namespace trivet::ggml {

const Rule* find_rule(ggml_op op) {
  for (const std::span rules :
       {elementwise_rules(), movement_rules(), product_rules(), rope_rules(), attention_rules()}) {
    if (const auto found = std::ranges::find(rules, op, &Rule::op); found != rules.end()) {
      return &*found;
    }
  }
  return nullptr;
}

bool supports(const ggml_tensor& node) {
  const Rule* rule = find_rule(node.op);
  if (rule == nullptr) {
    return only_views(node.op);
  }
  for (size_t i = 0; i < GGML_MAX_SRC; ++i) {
    const ggml_tensor* source = node.src[i];
    const bool is_target =
        i == rule->sources && (node.op == GGML_OP_CPY || node.op == GGML_OP_SET_ROWS);
    if (source == nullptr || is_target) {
      continue;
    }
    const bool is_readable =
        has_plain_layout(*source) || (i == 0 && rule->takes_matrix && can_pack(*source));
    const bool writes_nothing = ggml_is_empty(&node) || node.op == GGML_OP_SET_ROWS;
    if (i >= rule->sources || !is_readable || (ggml_is_empty(source) && !writes_nothing)) {
      return false;
    }
  }
  return has_plain_layout(node) && rule->takes(node);
}

bool would_be_slow(const ggml_tensor& node) {
  const Rule* rule = find_rule(node.op);
  if (rule == nullptr || !rule->takes_matrix || root_of(*node.src[0]).buffer == nullptr) {
    return false;
  }
  const ggml_tensor& matrix = *node.src[0];
  // llama.cpp asks about a weight before it has memory, by giving it an empty buffer.
  const bool is_weight =
      is_marked_as_weight(matrix) ||
      (matrix.view_src == nullptr && ggml_backend_buffer_get_size(matrix.buffer) == 0);
  return is_weight ? !can_pack(matrix) : ggml_is_quantized(matrix.type);
}

bool only_views(ggml_op op) {
  return op == GGML_OP_NONE || op == GGML_OP_RESHAPE || op == GGML_OP_VIEW ||
         op == GGML_OP_PERMUTE || op == GGML_OP_TRANSPOSE;
}

bool can_pack(const ggml_tensor& matrix) {
  return reads_gguf_type(matrix.type) && root_of(matrix).type == matrix.type &&
         ggml_is_matrix(&matrix) && ggml_is_contiguous(&matrix);
}

bool holds_floats(const ggml_tensor& tensor) {
  return tensor.type == GGML_TYPE_F32 || tensor.type == GGML_TYPE_F16 ||
         tensor.type == GGML_TYPE_BF16;
}

}  // namespace trivet::ggml

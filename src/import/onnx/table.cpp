#include "import/onnx/table.h"

#include <algorithm>
#include <ranges>

namespace trivet::onnx {
namespace {

std::pair<std::string_view, int64_t> key_of(const Lowering& lowering) {
  return {lowering.name, lowering.since};
}

std::vector<Lowering> collect() {
  std::vector<Lowering> table;
  for (const Lowerings family : {
           activation_lowerings(),
           attention_lowerings(),
           block_weights_lowerings(),
           control_lowerings(),
           convolution_lowerings(),
           einsum_lowerings(),
           elementwise_lowerings(),
           indexing_lowerings(),
           linear_lowerings(),
           loss_lowerings(),
           microsoft_attention_lowerings(),
           movement_lowerings(),
           normalization_lowerings(),
           pooling_lowerings(),
           qlinear_lowerings(),
           quantization_lowerings(),
           random_lowerings(),
           recurrent_lowerings(),
           reduction_lowerings(),
           sampling_lowerings(),
           sequence_lowerings(),
           shape_lowerings(),
           signal_lowerings(),
       }) {
    table.insert(table.end(), family.begin(), family.end());
  }
  std::ranges::sort(table, {}, key_of);
  return table;
}

}  // namespace

bool Lowering::takes(std::string_view attribute) const {
  return std::ranges::any_of(std::views::split(attributes, ' '),
                             [&](const auto& word) { return std::ranges::equal(word, attribute); });
}

const std::vector<Lowering>& all_lowerings() {
  static const std::vector<Lowering> table = collect();
  return table;
}

std::string operator_name(const NodeProto& node) {
  return fmt::format("{}{}{}", node.domain, node.domain.empty() ? "" : ".", node.op_type);
}

const Lowering* find_lowering(std::string_view name, int64_t opset) {
  const std::vector<Lowering>& table = all_lowerings();
  const auto after = std::ranges::upper_bound(table, std::pair(name, opset), {}, key_of);
  return after != table.begin() && after[-1].name == name ? &after[-1] : nullptr;
}

}  // namespace trivet::onnx

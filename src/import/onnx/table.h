// The table of lowerings, which drives import, the blockers and the operator list in the docs.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "import/onnx/call.h"

namespace trivet::onnx {

struct Lowering {
  // With its domain, if that is not the default one: "com.microsoft.Attention".
  std::string_view name;
  // The first opset that it serves. It serves until another row of that name takes over.
  int64_t since;
  Items (*lower)(Call& call);
  // Those that it takes, separated by spaces. Any other is a blocker.
  std::string_view attributes = {};
  // What a user should know of it.
  std::string_view note = {};

  bool takes(std::string_view attribute) const;
};

// Sorted by name, then by opset.
const std::vector<Lowering>& all_lowerings();

// Null if there is none.
const Lowering* find_lowering(std::string_view name, int64_t opset);

// As the table has it.
std::string operator_name(const NodeProto& node);

// For an operator that the application has registered, which comes before the table's.
Items lower_custom(Call& call);

// The rows of each file in lowerings/.
using Lowerings = std::span<const Lowering>;
Lowerings activation_lowerings();
Lowerings attention_lowerings();
Lowerings block_weights_lowerings();
Lowerings control_lowerings();
Lowerings convolution_lowerings();
Lowerings einsum_lowerings();
Lowerings elementwise_lowerings();
Lowerings indexing_lowerings();
Lowerings linear_lowerings();
Lowerings loss_lowerings();
Lowerings microsoft_attention_lowerings();
Lowerings movement_lowerings();
Lowerings normalization_lowerings();
Lowerings pooling_lowerings();
Lowerings qlinear_lowerings();
Lowerings quantization_lowerings();
Lowerings random_lowerings();
Lowerings recurrent_lowerings();
Lowerings reduction_lowerings();
Lowerings sampling_lowerings();
Lowerings sequence_lowerings();
Lowerings shape_lowerings();
Lowerings signal_lowerings();

}  // namespace trivet::onnx

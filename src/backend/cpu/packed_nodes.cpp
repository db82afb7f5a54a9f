#include "backend/cpu/packed_nodes.h"

#include <algorithm>

#include "backend/cpu/rule.h"
#include "base/error.h"

namespace trivet::cpu {
namespace {

constexpr Rule kMovement{nullptr, [](Emitter& emitter) { lower_movement(emitter); },
                         decline_movement};

const Rule* find_rule(const Op& op) {
  for (const std::span<const Rule> rules :
       {elementwise_rules(), indexing_rules(), reduction_rules(), linear_rules(), spatial_rules(),
        pool_rules(), recurrent_rules(), detection_rules(), integer_layer_rules(),
        integer_elementwise_rules(), block_rules(), cached_attention_rules()}) {
    if (const auto found = std::ranges::find(rules, &op.kind(), &Rule::kind);
        found != rules.end()) {
      return &*found;
    }
  }
  return is_movement(op) ? &kMovement : nullptr;
}

void lower_one(const Rule& rule, Emitter& emitter) {
  for (size_t i = 0; i < emitter.result_count(); ++i) {
    if (emitter.result(i).size > 0) {
      return rule.lower(emitter);
    }
  }
  for (size_t i = 0; i < emitter.result_count(); ++i) {
    emitter.output(i);
  }
}

}  // namespace

std::string find_obstacle(Node node) {
  const Rule* rule = find_rule(node.op());
  if (rule == nullptr) {
    return fmt::format("it has no kernel for {}", node.op().name());
  }
  if (node.output().has_rank() && node.output().rank() > kernels::kMaxAxes) {
    return fmt::format("the result has more than {} axes", kernels::kMaxAxes);
  }
  return rule->decline != nullptr ? rule->decline(node) : "";
}

PackedNodes::PackedNodes(std::span<const Node> nodes, const Target& target,
                         std::span<const Form> saved) {
  for (const Node node : nodes) {
    const Rule* rule = find_rule(node.op());
    const Packer packer{target, saved[nodes_.size()]};
    nodes_.push_back({rule, rule->pack != nullptr ? rule->pack(node, packer) : PackedOperand{}});
  }
}

Commands PackedNodes::lower(std::span<const Instruction* const> instructions, Binding& binding,
                            const Target& target) const {
  Commands commands;
  std::vector<Emitter> emitters;
  std::vector<const Rule*> rules;
  emitters.reserve(nodes_.size());
  for (size_t i = 0; i < nodes_.size(); ++i) {
    if (instructions[i] != nullptr) {
      emitters.emplace_back(binding, *instructions[i], target, nodes_[i].packed.form.tensor.get(),
                            commands);
      rules.push_back(nodes_[i].rule);
    }
  }
  for (size_t i = 0; i < emitters.size();) {
    const auto lower_next = [&] {
      size_t joined = 0;
      for (const auto lower_several : {lower_separable, lower_chain, lower_block_products}) {
        joined = joined > 0 ? joined : lower_several(std::span(emitters).subspan(i));
      }
      if (joined == 0) {
        lower_one(*rules[i], emitters[i]);
      }
      i += std::max<size_t>(joined, 1);
    };
    with_context([&] { return emitters[i].instruction().describe(); }, lower_next);
  }
  return commands;
}

std::string decline_unless_float32(Node node, const Activation& activation) {
  if (const DataType dtype = node.input(0).dtype(); dtype != DataType::f32) {
    return fmt::format("it has no {} kernel for {}", name_of(dtype), node.op().name());
  }
  return kernels::has_micro_kernel(activation.function) ? "" : "it has no kernel for the function";
}

}  // namespace trivet::cpu

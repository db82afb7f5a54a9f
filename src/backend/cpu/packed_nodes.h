// A partition's nodes with their rules and their packed weights, for every backend that runs the
// kernels of src/kernels.
#pragma once

#include "backend/backend.h"
#include "backend/cpu/commands.h"

namespace trivet::cpu {

struct Rule;

// Why no kernel runs the node, or nothing if one does.
std::string find_obstacle(Node node);

class PackedNodes {
 public:
  // As for Backend::compile.
  PackedNodes(std::span<const Node> nodes, const Target& target, std::span<const Form> saved);

  const PackedOperand& packed(size_t node) const { return nodes_[node].packed; }

  // As for Partition::bind. The target has the instruction set that the weights were packed for.
  Commands lower(std::span<const Instruction* const> instructions, Binding& binding,
                 const Target& target) const;

 private:
  struct CompiledNode {
    const Rule* rule;
    PackedOperand packed;
  };

  std::vector<CompiledNode> nodes_;
};

}  // namespace trivet::cpu

// A partition, lowered for a device: its commands over memory of their own, and the tensors that
// cross to it and back.
#pragma once

#include "backend/cpu/packed_nodes.h"

namespace trivet::remote {

struct Port {
  Location host;  // in the plan's memory
  uint64_t bytes = 0;
  bool is_result = false;
};

// The commands' buffers are the arena, the ports that are operands, the constants, and then the
// ports that are results.
struct Offload {
  cpu::Commands commands;
  uint64_t arena_bytes = 0;
  std::vector<Port> ports;
  size_t operand_count = 0;  // among the ports, which they begin
  std::vector<Tensor> constants;
  const Instruction* first = nullptr;
  const Instruction* last = nullptr;
};

// As Partition::bind. The results that others read get memory in `binding`.
Offload lower_for_device(const cpu::PackedNodes& nodes,
                         std::span<const Instruction* const> instructions, Binding& binding,
                         const Target& target, int threads);

}  // namespace trivet::remote

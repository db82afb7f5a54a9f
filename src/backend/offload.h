// Lowers a partition for a device: into memory of its own, with ports for the tensors that cross.
#pragma once

#include <functional>
#include <string>

#include "backend/binding.h"

namespace trivet {

// The buffers on the device are the arena, the ports that are operands, the constants, and then the
// ports that are results.
struct Offload {
  struct Port {
    Location host;  // in the plan's memory
    uint64_t bytes = 0;
    bool is_result = false;
  };

  MemoryMap memory;  // laid out, to resolve the commands' locations
  uint64_t arena_bytes = 0;
  std::vector<Port> ports;
  size_t operand_count = 0;  // among the ports, which they begin
  std::vector<Tensor> constants;
  const Instruction* first = nullptr;
  const Instruction* last = nullptr;

  // For the front of an error's message.
  std::string describe(std::string_view device, size_t partition) const;
};

// How a backend emits commands, in the Binding that stands for its device.
struct DeviceLowering {
  int threads = 1;
  std::function<void(Binding& device)> lower;
  // For a result that others read, and that could not be computed in its port.
  std::function<void(Binding& device, const Instruction& producer, const BoundValue& value,
                     Location port)>
      copy_out;
};

// As Partition::bind. The results that others read get memory in `binding`.
Offload lower_for_device(std::span<const Instruction* const> instructions, Binding& binding,
                         const DeviceLowering& lowering);

}  // namespace trivet

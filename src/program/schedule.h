// Decides when each node is computed: at bind or at run, and in which step of its routine.
#pragma once

#include <cstdint>
#include <vector>

#include "trivet/graph.h"

namespace trivet {

// Indexed by node.
struct Schedule {
  // Shape arithmetic: bind computes it from shapes, constants and the inputs in a plan's key.
  std::vector<bool> settled;
  // An even level is a stage, and an odd one holds dynamic nodes. A node has the lowest level at
  // which its operands are ready; one that decides shapes is ready only when its elements are.
  std::vector<int32_t> level;
};

Schedule schedule(const Graph& graph);

// Whether the node needs the elements of that operand at bind.
bool reads_at_bind(Node node, size_t operand, const Schedule& schedule);

}  // namespace trivet

// A run of a graph's nodes, as a graph of its own.
#pragma once

#include <span>
#include <vector>

#include "trivet/graph.h"

namespace trivet {

// One operand, or one result, of one of the nodes.
struct Port {
  size_t node = 0;
  size_t index = 0;
};

struct Excerpt {
  Graph graph;
  std::vector<Port> inputs;   // what the nodes read from outside, constants aside
  std::vector<Port> outputs;  // what others read from them
};

Excerpt excerpt(std::span<const Node> nodes);

}  // namespace trivet

// An entry point's graph as it is drawn: without constants and shape arithmetic, and with the
// bodies of If and Loop hanging from those.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "program/blueprint.h"

namespace trivet {

struct Vertex {
  std::string name;
  std::string op;                    // or "Input", "State" or "Output"
  std::string type;                  // of its first result
  std::vector<size_t> predecessors;  // which come before it
  std::optional<size_t> place = {};  // in the placement
  bool is_terminal = false;
};

// The records must have their places.
std::vector<Vertex> draw(const Graph& graph, const NodeRecords& records);

// What `dot -Tplain` makes of them, or nothing if that is missing, fails or takes too long. It is
// told only numbers.
std::string lay_out(const std::vector<Vertex>& vertices);

}  // namespace trivet

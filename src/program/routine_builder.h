// Turns a graph into a Routine: cuts it into steps, has the backends compile their parts, and keeps
// the constants that they did not pack.
#pragma once

#include "program/placer.h"
#include "program/program_data.h"
#include "program/weights.h"

namespace trivet {

// What the routines of one Program share while they are built.
struct Compilation {
  Target target;
  Placer placer;
  NodeRecords& records;
  Weights& weights;
  bool isolates_nodes;
  std::vector<DeviceChoice> devices = {};
  std::vector<const Graph*> graphs = {};  // that have been built, bodies included
  size_t partition_count = 0;
  size_t packed_count = 0;  // of the nodes whose records had no form that would do
};

enum class Role : uint8_t { main, body };

Routine build_routine(const Graph& graph, Role role, Compilation& compilation);

}  // namespace trivet

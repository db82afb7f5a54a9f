// Gives a stage's nodes their backends, and the order in which those change least often.
#pragma once

#include "program/placer.h"
#include "program/schedule.h"

namespace trivet {

struct PlacedNode {
  Node node;
  const Backend* backend;         // null for shape arithmetic, which none runs
  bool starts_partition = false;  // even if the last node had that backend
};

// Each unbroken run of nodes on one backend is a partition, unless it is cut so that another
// backend can work meanwhile. Any order in which they can run has no
// cycle between partitions.
std::vector<PlacedNode> partition(std::span<const Node> nodes, const Schedule& schedule,
                                  Placer& placer, NodeRecords& records);

}  // namespace trivet

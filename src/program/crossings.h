// Which tensors cross between the host and a device in each run, and which states stay on one.
#pragma once

#include <set>

#include "backend/backend.h"
#include "program/blueprint.h"

namespace trivet {

// Of graphs whose nodes have their places in `placement`.
class Crossings {
 public:
  Crossings(const NodeRecords& records, std::vector<NodePlacement>& placement)
      : records_(records), placement_(placement) {}

  // The backend on whose device the state could stay, as far as its graph goes: that which alone
  // reads and assigns it. Null if there is none.
  const Backend* find_home(const Graph& graph, const GraphState& state) const;

  // Fills in the bytes that cross for the graph's nodes. `residents` are the states that stay.
  void count(const Graph& graph, const std::set<std::string>& residents) const;

 private:
  // Null for what the executor itself runs.
  NodePlacement* find(std::optional<Node> node) const;

  // Whether a node outside its producer's partition reads its elements.
  bool is_read_elsewhere(Value value) const;

  const NodeRecords& records_;
  std::vector<NodePlacement>& placement_;
};

}  // namespace trivet

// What a node would give, worked out without touching its graph.
#pragma once

#include <optional>
#include <vector>

#include "trivet/graph.h"

namespace trivet {

struct Prediction {
  std::vector<ValueType> types;
  std::optional<Dims> contents;  // of the only output
};

// Throws where `graph.add(op, inputs)` must.
Prediction predict(const Graph& graph, const Op& op, const Values& inputs);

// The branches of an If, or the body of a Loop.
std::vector<const Graph*> subgraphs_of(const Op& op);

}  // namespace trivet

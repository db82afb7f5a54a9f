// Core operators from their names in C++, and those of their attributes and enumerators.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>

#include "trivet/graph.h"

namespace trivet::python {

// If and Loop keep their subgraphs alive.
struct SharedGraph {
  std::shared_ptr<Graph> graph = std::make_shared<Graph>();
};

// A struct is a dict, an enumerator a text, and a subgraph a SharedGraph.
Op make_operator(const std::string& name, nanobind::handle attributes);

Quantization from_quantization(nanobind::handle members);

}  // namespace trivet::python

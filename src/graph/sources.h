// The names of the model's nodes that a node stands for.
#pragma once

#include "trivet/graph.h"

namespace trivet {

// None if nobody named it.
inline const std::vector<std::string>& source_names(Node node) {
  static const std::vector<std::string> none;
  return node.sources() ? *node.sources() : none;
}

}  // namespace trivet

// The operators that only move elements, for any backend that is a Mover: views where the bytes are
// in order already, and strided copies or passes along an axis otherwise.
#pragma once

#include <string>

#include "backend/mover.h"
#include "trivet/graph.h"

namespace trivet {

bool is_movement(const Op& op);

// These two are for such operators.
std::string decline_movement(Node node);
void lower_movement(Mover& mover);

// Declines a ScatterNd unless it replaces whole slices of the first axis.
std::string decline_scatter(Node node);

}  // namespace trivet

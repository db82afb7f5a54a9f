// A rough model of what the host gains and pays when some nodes run on a device.
#pragma once

#include <span>

#include "trivet/graph.h"

namespace trivet {

// How long the host would take over it.
double likely_seconds(Node node);

// Whether the host would take longer over the nodes than over handing them to a device.
bool is_worth_offloading(std::span<const Node> nodes);

}  // namespace trivet

// Finds the partitions of a stage that can run at the same time, on different backends.
#pragma once

#include "program/partitioner.h"
#include "program/program_data.h"

namespace trivet {

// To wake another thread and to hear back from it, or to make one more request of a device.
inline constexpr double kSecondsOfAHandOver = 30e-6;

// `cpu` for `reference`, since both need the caller's thread, and otherwise the backend itself.
const Backend* lane_of(const Backend* backend);

// Cuts partitions where a branch leaves one or joins one, so that the rest need not wait, if that
// is worth the cut. Within a partition, what the branch needs moves to the front.
void cut_for_overlap(std::vector<PlacedNode>& nodes, const NodeRecords& records);

// Fills in what each part waits for, and who runs it, unless the stage had better run in order.
// `nodes` are those of its instructions.
void plan_overlap(Stage& stage, std::span<const PlacedNode> nodes, const NodeRecords& records);

}  // namespace trivet

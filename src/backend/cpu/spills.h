// Keeps quads of weights within kernels::kMostInAPair, by moving the excess into further steps.
#pragma once

#include <cstdint>

#include "kernels/integer/weights.h"

namespace trivet::cpu {

// How many further steps one packed matrix of quads needs.
int64_t count_spills(const kernels::IntegerPanels& panels, const int8_t* packed);

// Makes them. `panels` has their count, and the room for them holds zeros.
void make_spills(const kernels::IntegerPanels& panels, int8_t* packed);

}  // namespace trivet::cpu

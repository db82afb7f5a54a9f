// Keeps quads of weights within kernels::kMostInAPair, by moving the excess into further steps.
#pragma once

#include <cstdint>

#include "kernels/integer/weights.h"

namespace trivet::cpu {

// How many further steps one packed matrix of quads needs.
int64_t count_spills(const kernels::IntegerPanels& panels, const int8_t* packed);

// Makes them. `panels` has their count, and the room for them holds zeros.
void make_spills(const kernels::IntegerPanels& panels, int8_t* packed);

// Whether a matrix that comes from a file has spills only within itself.
bool are_spills_in_range(const kernels::IntegerPanels& panels, const int8_t* packed);

}  // namespace trivet::cpu

// Checks a command that came from another address space.
#pragma once

#include "kernels/command.h"

namespace trivet::kernels {

// Whether it is safe to ask for its footprint and, given the memory that that names, to run each of
// its tasks.
bool is_valid(const Command& command);

}  // namespace trivet::kernels

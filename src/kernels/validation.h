// Checks a command that came from another address space.
#pragma once

#include "kernels/command.h"

namespace trivet::kernels {

// Whether it is safe to ask for its footprint and to run each of its tasks on those micro-kernels,
// whatever the operands hold. The command may be any bytes. It is left to the caller to see that
// each operand that is present has the bytes, the alignment and the access that the footprint
// names, and that each thread has the scratch.
//
// Safe means that a task keeps to that memory. It may still compute nonsense, or take very long.
bool is_valid(const Command& command, const MicroKernels& micro);

}  // namespace trivet::kernels

// Where a list of commands needs its threads to wait for each other.
#pragma once

#include <span>

#include "kernels/command.h"
#include "kernels/job.h"

namespace trivet::kernels {

// Makes a job of each command, with a barrier before those that touch bytes which a command since
// the last barrier has touched, unless both only read them.
void place_barriers(std::span<const Command> commands, std::span<Job> jobs);

}  // namespace trivet::kernels

// Works out when each of a routine's slots lets go of its tensor.
#pragma once

#include "program/program_data.h"

namespace trivet {

// Fills in `expiring` and `transient`, and marks the stages' exclusive outputs.
void plan_lifetimes(Routine& routine);

}  // namespace trivet

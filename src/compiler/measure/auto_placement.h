// The "auto" placement: each node goes where measurement finds that the run ends soonest.
#pragma once

#include "program/blueprint.h"

namespace trivet {

// Throws if "auto" is in the list, but not first.
bool wants_auto_placement(const CompileOptions& options);

// Leaves the candidates in the blueprint's options, and the choice in its records.
void place_by_measurement(Blueprint& blueprint);

}  // namespace trivet

// Has each device time its choices on a model.
#pragma once

#include "program/blueprint.h"

namespace trivet {

// Adds to the blueprint's tunings, in place of any for the same devices. Gives false if no node is
// on a device that has choices.
bool tune(Blueprint& blueprint);

}  // namespace trivet

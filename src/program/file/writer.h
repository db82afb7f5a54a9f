// Lays an assembled Blueprint out as a .trivet file.
#pragma once

#include "program/blueprint.h"
#include "program/file/image.h"
#include "program/weights.h"

namespace trivet::file {

// The image shares the Program's tensors, and depends on the blueprint no longer.
Image write(const Blueprint& blueprint, const Weights& weights);

}  // namespace trivet::file

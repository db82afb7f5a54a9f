// Reads a .trivet file as a Blueprint. Every node goes through its operator's rule, as in any
// graph.
#pragma once

#include "program/blueprint.h"
#include "program/file/image.h"

namespace trivet::file {

// The constants and the forms lie in the file's bytes, or in a copy if those are not aligned.
Blueprint read(const SharedBytes& file, Check check);

}  // namespace trivet::file

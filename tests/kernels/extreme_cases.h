// Graphs at the limits of what operators allow. They are to be bound, and not run.
#pragma once

#include "backend/cases.h"

namespace trivet::test {

std::vector<Case> extreme_cases();

}  // namespace trivet::test

// The nodes that the first listed backend did not take, and that no pin accounts for.
#pragma once

#include "trivet/program.h"

namespace trivet::cli {

bool is_fallback(const NodePlacement& node);

// One line on standard error, if there are any.
void warn_of_fallbacks(const Program& program);

// The same as an error, for --strict.
void refuse_fallbacks(const Program& program);

}  // namespace trivet::cli

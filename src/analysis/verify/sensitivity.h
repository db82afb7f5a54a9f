// How large an error a sound kernel may make on some operands. One that is measured against a
// result which cancels, or is clamped, can be far larger than the rounding that caused it.
#pragma once

#include "analysis/verify/live_values.h"
#include "analysis/verify/piece_runner.h"

namespace trivet {

// What the piece makes of operands that are off by a fraction of `tolerance`, as an error.
double sensitivity_of(const Piece& piece, double tolerance, LiveValues& reference,
                      PieceRunner& runner);

}  // namespace trivet

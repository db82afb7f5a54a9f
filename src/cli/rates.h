// trivet bench, on a language model: how fast it reads a prompt, and how fast it decodes.
#pragma once

#include "cli/commands.h"

namespace trivet::cli {

// `open_seconds` is how long the program took to compile or load.
void bench_rates(const Program& program, double open_seconds, const CommonOptions& common,
                 const BenchOptions& options);

}  // namespace trivet::cli

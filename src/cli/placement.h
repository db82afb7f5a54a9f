// What `inspect` says of where a program's nodes run, why, and what crosses to its devices.
#pragma once

#include "analysis/json.h"
#include "trivet/program.h"

namespace trivet::cli {

// The partitions' bytes are for those sizes of the symbols.
using Sizes = std::map<std::string, int64_t>;

void print_placement(const Program& program, const Sizes& sizes);

Json placement_json(const Program& program);
Json partitions_json(const Program& program, const Sizes& sizes);

// One for each heavy operator that fell to `reference`.
std::vector<std::string> find_warnings(const Program& program);

}  // namespace trivet::cli

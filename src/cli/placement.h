// What `inspect` says of where a program's nodes run, why, and what crosses to its devices.
#pragma once

#include "cli/json.h"
#include "trivet/program.h"

namespace trivet::cli {

void print_placement(const Program& program);

Json placement_json(const Program& program);
Json partitions_json(const Program& program);

// One for each heavy operator that fell to `reference`.
std::vector<std::string> find_warnings(const Program& program);

}  // namespace trivet::cli

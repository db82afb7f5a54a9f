// Makes a Program's data from a Blueprint: places the nodes, and builds each entry point's routine.
#pragma once

#include <memory>

#include "program/blueprint.h"
#include "program/program_data.h"
#include "program/weights.h"

namespace trivet {

struct Assembly {
  std::shared_ptr<ProgramData> data;  // all but its image
  // The nodes whose weights had to be packed, and those that left their recorded backends.
  size_t packed_count = 0;
  size_t moved_count = 0;
  std::vector<Node> nodes;  // that backends run, as the placement has them
};

// For the instruction set that the blueprint's options name, or else this machine's.
Assembly assemble(Blueprint& blueprint, Weights& weights);

// The file may name a backend that another application registered. Its nodes are placed again.
void drop_absent_backends(CompileOptions& options);

// One that can be run, but not saved.
Program assemble_trial(Blueprint blueprint);

// Calls `work`. Where there are several entry points, an error names this one.
void for_entry_point(const std::string& name, size_t count, const std::function<void()>& work);

}  // namespace trivet

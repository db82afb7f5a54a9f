// What a partition is lowered to on an OpenCL device.
#pragma once

#include <set>
#include <vector>

#include "backend/opencl/sources.h"
#include "backend/opencl/tuner.h"
#include "backend/reporter.h"

namespace trivet::opencl {

inline constexpr const char* kName = "opencl";

// The buffer of a launch's Faults.
inline constexpr uint32_t kFaults = 0x7fffffff;

struct Command {
  Kernel kernel;
  std::vector<std::byte> parameters;
  std::vector<Location> operands;
  size_t groups = 0;
  size_t group_size = 0;
  const Instruction* source = nullptr;
  Cost cost;
};

struct Commands {
  // A command that reads indices along an axis of that size.
  struct Check {
    const Instruction* source;
    int64_t axis_size;
  };

  // The commands of a product, from `first` to `last`, for the tuner.
  struct Trial {
    Problem problem;
    Tiling tiling;
    size_t first;
    size_t last;
  };

  std::vector<Command> list;
  std::vector<Check> checks;  // one for each Fault
  std::vector<Trial> trials;
  std::set<uint32_t> halved;  // the buffers of constants that the device keeps as float16
};

}  // namespace trivet::opencl

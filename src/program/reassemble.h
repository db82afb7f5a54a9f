// Makes a Program again from its own file, for the CPU.
#pragma once

#include "trivet/program.h"

namespace trivet {

// The same entry points and states, with `cpu` in place of every backend that has a device.
Program without_devices(const Program& program);

}  // namespace trivet

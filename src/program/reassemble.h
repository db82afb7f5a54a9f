// Makes a Program again from its own file.
#pragma once

#include "program/blueprint.h"

namespace trivet {

// What assembles to the same Program.
Blueprint read_blueprint(const Program& program);

// The same entry points and states, with `cpu` in place of every backend that has a device.
Program without_devices(const Program& program);

}  // namespace trivet

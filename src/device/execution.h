// One run of a command list on the platform's threads, during which the server keeps an eye on the
// host.
#pragma once

#include "device/command_list.h"
#include "device/link.h"

namespace trivet::device {

// The list's addresses are bound. `times` is null, or has room for each task.
Verdict execute(const CommandList& list, TaskTime* times, const Processor& processor,
                Platform& platform, Link& link);

}  // namespace trivet::device

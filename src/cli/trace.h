// A profile's fastest run, in Chrome's trace event format.
#pragma once

#include <string>

#include "trivet/profile.h"

namespace trivet::cli {

// It has a process for each backend, with a lane for each of its threads and one for its transfers.
std::string chrome_trace(const Profile& profile);

}  // namespace trivet::cli

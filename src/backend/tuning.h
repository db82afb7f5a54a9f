// What tuning has found out about devices, as a .trivet file keeps it.
#pragma once

#include <functional>
#include <map>
#include <string>

namespace trivet {

// For one device. Its backend gives the keys and the values their meaning.
using Findings = std::map<std::string, std::string>;

// By the name of a device and its driver.
using Tunings = std::map<std::string, Findings>;

// So many of all the steps are done.
using ProgressHandler = std::function<void(size_t done, size_t total)>;

}  // namespace trivet

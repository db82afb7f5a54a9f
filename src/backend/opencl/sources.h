// The kernels' source, which the build embeds, and the variants in which it is built.
#pragma once

#include <string>

#include "trivet/functions.h"

namespace trivet::opencl {

// A file of kernels/, and the macros for it.
struct Variant {
  const char* file;
  std::string options = {};

  // With the files that it includes.
  std::string source() const;

  // Equal only for the same options and the same source, in whichever release.
  std::string key() const;
};

// Whether it is the key of a variant of another release's source.
bool is_outdated(std::string_view key);

struct Kernel {
  const char* name;
  Variant variant;
};

// No activation shares its program with the clamps, as one without bounds.
Activation as_built(const Activation& activation);
std::string option_for(const Activation& activation);

}  // namespace trivet::opencl

// What ggml finds when it loads the library: one registry entry, with one device.
#pragma once

#include "ggml-backend.h"

namespace trivet::ggml {

inline constexpr const char* kName = "Trivet";

ggml_backend_dev_t device();

}  // namespace trivet::ggml

// Which of Trivet's backends does the work: TRIVET_GGML_BACKEND, as the library finds it.
#pragma once

#include <string>

#include "trivet/compile.h"

namespace trivet::ggml {

const std::string& chosen_backend();

// Whether that is another process, which maps the buffers.
bool uses_device();

// Throws if the setting names no backend.
CompileOptions compile_options();

}  // namespace trivet::ggml

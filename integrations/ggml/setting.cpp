#include "ggml/setting.h"

#include <cstdlib>

#include "trivet/error.h"

namespace trivet::ggml {

const std::string& chosen_backend() {
  static const std::string name = [] {
    const char* setting = std::getenv("TRIVET_GGML_BACKEND");
    return setting != nullptr && *setting != '\0' ? setting : "cpu";
  }();
  return name;
}

bool uses_device() {
  return chosen_backend() == "device" || chosen_backend() == "hexagon";
}

CompileOptions compile_options() {
  if (uses_device()) {
    return {.backends = {chosen_backend(), "cpu"}};
  }
  if (chosen_backend() != "cpu") {
    throw Error(
        ErrorCode::bad_argument,
        "TRIVET_GGML_BACKEND must be cpu, device or hexagon, not '" + chosen_backend() + "'");
  }
  return {};
}

}  // namespace trivet::ggml

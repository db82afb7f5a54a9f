// No exception may pass into ggml, which is C.
#pragma once

#include <exception>
#include <type_traits>

#include "ggml-impl.h"

namespace trivet::ggml {

// What `work` returns. If it throws, the message goes to ggml's log, and the result is `failure`.
template <class Work>
auto guarded(const Work& work, std::invoke_result_t<Work> failure = {}) noexcept {
  try {
    return work();
  } catch (const std::exception& error) {
    GGML_LOG_ERROR("trivet: %s\n", error.what());
    return failure;
  }
}

}  // namespace trivet::ggml

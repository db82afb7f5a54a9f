// Calling the application's code, for its operators and its backends.
#pragma once

#include <string_view>

#include "base/error.h"
#include "trivet/custom.h"

namespace trivet {

bool is_registered_operator(std::string_view name);

// Calls `work`, and passes on whatever exception it throws as an Error.
template <class Work>
decltype(auto) call_application(const Work& work) {
  try {
    return with_memory_limit(work);
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    fail(ErrorCode::bad_argument, "{}", error.what());
  }
}

// The kernel gets handles of its own. If it replaces one, that is copied to the result.
void run_kernel(const PartitionKernel& kernel, KernelInputs inputs, std::span<Tensor> results);

}  // namespace trivet

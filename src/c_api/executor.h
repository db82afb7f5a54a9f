// An Executor behind its C handle.
#pragma once

#include "trivet/executor.h"
#include "trivet/trivet.h"

struct trivet_executor {  // NOLINT(readability-identifier-naming)
  trivet::Executor executor;
};

namespace trivet::c_api {

ExecutorOptions read_executor_options(const trivet_executor_options* options);
RunOptions read_run_options(const trivet_run_options* options);

}  // namespace trivet::c_api

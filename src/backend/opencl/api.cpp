#include "backend/opencl/api.h"

#include <cstdlib>

#include "base/error.h"
#include "base/processor.h"
#include "base/shared_library.h"

namespace trivet::opencl {
namespace {

struct Loaded {
  Api api;
  int process = process_id();
};

Loaded load() {
  const char* setting = std::getenv("TRIVET_OPENCL_LIBRARY");
  const SharedLibrary library(setting != nullptr && *setting != '\0' ? setting : "libOpenCL.so.1");
#define TRIVET_FIND(call) reinterpret_cast<decltype(&::call)>(library.find(#call)),
  return {{TRIVET_OPENCL_CALLS(TRIVET_FIND)}};
#undef TRIVET_FIND
}

Loaded& loaded() {
  static Loaded library = with_context([] { return "there is no usable OpenCL library"; }, load);
  return library;
}

template <class Call, class Object>
void release(Call Api::* call, Object object) {
  if (!is_forked()) {
    (loaded().api.*call)(object);
  }
}

const char* name_of(cl_int status) {
  switch (status) {
    case CL_DEVICE_NOT_AVAILABLE:
      return "the device is not available";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
      return "the device is out of memory";
    case CL_OUT_OF_RESOURCES:
      return "the device is out of resources";
    case CL_OUT_OF_HOST_MEMORY:
      return "the host is out of memory";
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
      return "a command failed on the device";
    default:
      return "see CL/cl.h";
  }
}

}  // namespace

bool is_forked() {
  return loaded().process != process_id();
}

Api& api() {
  if (is_forked()) {
    fail(ErrorCode::device_lost, "{}", kForked);
  }
  return loaded().api;
}

// CL_OUT_OF_RESOURCES is also how drivers tell of a fault, after which a context is of no use.
void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) {
    const bool lacks_memory =
        status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
    fail(lacks_memory ? ErrorCode::limit : ErrorCode::device_lost, "{} gave the status {} ({})",
         call, status, name_of(status));
  }
}

void Release::operator()(cl_context context) const {
  release(&Api::clReleaseContext, context);
}

void Release::operator()(cl_command_queue queue) const {
  release(&Api::clReleaseCommandQueue, queue);
}

void Release::operator()(cl_mem memory) const {
  release(&Api::clReleaseMemObject, memory);
}

void Release::operator()(cl_program program) const {
  release(&Api::clReleaseProgram, program);
}

void Release::operator()(cl_kernel kernel) const {
  release(&Api::clReleaseKernel, kernel);
}

void Release::operator()(cl_event event) const {
  release(&Api::clReleaseEvent, event);
}

}  // namespace trivet::opencl

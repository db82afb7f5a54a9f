// The system's OpenCL library, which is loaded on first use: its calls, their errors, and owners
// for its objects.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <type_traits>

// clang-format off
#define TRIVET_OPENCL_CALLS(X)                                                                    \
  X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo)                   \
  X(clCreateContext) X(clCreateCommandQueue) X(clCreateBuffer)                                    \
  X(clCreateProgramWithSource) X(clCreateProgramWithBinary) X(clBuildProgram)                     \
  X(clGetProgramInfo) X(clGetProgramBuildInfo)                                                    \
  X(clCreateKernel) X(clGetKernelWorkGroupInfo) X(clSetKernelArg) X(clEnqueueNDRangeKernel)       \
  X(clEnqueueWriteBuffer) X(clEnqueueReadBuffer) X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject) \
  X(clEnqueueMarkerWithWaitList) X(clWaitForEvents) X(clFlush) X(clFinish)                        \
  X(clGetEventProfilingInfo)                                                                      \
  X(clReleaseContext) X(clReleaseCommandQueue) X(clReleaseMemObject) X(clReleaseProgram)          \
  X(clReleaseKernel) X(clReleaseEvent)
// clang-format on

// The first is for a call that returns its status. The second is for one that returns an object,
// and whose last argument, which it supplies, takes the status.
#define TRIVET_CL(call, ...) check(api().call(__VA_ARGS__), #call)
#define TRIVET_CL_MAKE(call, ...) \
  make_checked([&](cl_int* status) { return api().call(__VA_ARGS__, status); }, #call)

namespace trivet::opencl {

struct Api {
#define TRIVET_DECLARE(call) decltype(&::call) call;  // NOLINT(bugprone-macro-parentheses)
  TRIVET_OPENCL_CALLS(TRIVET_DECLARE)  // NOLINT(readability-identifier-naming): they are OpenCL's
#undef TRIVET_DECLARE
};

// Throws `unsupported` if there is no library, and `device_lost` if `is_forked`.
Api& api();

// Whether this process came from one that had loaded it. A driver's threads do not survive that.
bool is_forked();

inline constexpr const char* kForked = "this process was forked from one that had started OpenCL";

// Throws `limit` for a lack of memory, and `device_lost` for any other failure.
void check(cl_int status, const char* call);

template <class Make>
auto make_checked(const Make& make, const char* call) {
  cl_int status = CL_SUCCESS;
  const auto object = make(&status);
  check(status, call);
  return object;
}

// Nothing can be done about a release that fails. A forked process leaves its parent's objects be.
struct Release {
  void operator()(cl_context context) const;
  void operator()(cl_command_queue queue) const;
  void operator()(cl_mem memory) const;
  void operator()(cl_program program) const;
  void operator()(cl_kernel kernel) const;
  void operator()(cl_event event) const;
};

template <class Object>
using Owned = std::unique_ptr<std::remove_pointer_t<Object>, Release>;

}  // namespace trivet::opencl

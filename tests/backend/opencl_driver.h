// Stands between the `opencl` backend and its driver, to count calls, fail them, or be another
// device.
#pragma once

#include <cstring>
#include <map>
#include <string>

#include "backend/opencl/api.h"

namespace trivet::test {

// At most one lives at a time.
class Driver {
 public:
  Driver() {
    current = this;
#define TRIVET_WRAP(call) wrap<&opencl::Api::call>(#call, real_.call);
    TRIVET_OPENCL_CALLS(TRIVET_WRAP)
#undef TRIVET_WRAP
  }

  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver() { opencl::api() = real_; }

  // What clGetDeviceInfo says from now on.
  template <class T>
  void pretend(cl_device_info what, T value) {
    answers_[what].assign(reinterpret_cast<const char*>(&value), sizeof(value));
  }

  void say(cl_device_info what, const std::string& text) { answers_[what] = text + '\0'; }

  // The backend keeps a context for each name, so one with a new name has built nothing yet.
  void rename(const std::string& name) { say(CL_DEVICE_NAME, name); }

  std::map<std::string, int> calls;
  size_t most_items = SIZE_MAX;  // that any kernel may have in a group
  // The call of that name fails, after so many more have passed.
  std::string failing;
  int passes = 0;
  cl_int failure = CL_OUT_OF_RESOURCES;

 private:
  static inline Driver* current = nullptr;

  template <auto kCall, class Result, class... Arguments>
  void wrap(const char* call, Result (* /*real*/)(Arguments...)) {
    static const std::string name = call;
    opencl::api().*kCall = [](Arguments... arguments) -> Result {
      ++current->calls[name];
      if (name != current->failing || current->passes-- != 0) {
        return current->answer(current->real_.*kCall, arguments...);
      }
      if constexpr (std::is_same_v<Result, cl_int>) {
        return current->failure;
      } else {
        *std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...)) = current->failure;
        return nullptr;
      }
    };
  }

  template <class Call, class... Arguments>
  auto answer(Call real, Arguments... arguments) {
    return real(arguments...);
  }

  cl_int answer(decltype(&clGetDeviceInfo) real, cl_device_id device, cl_device_info what,
                size_t room, void* value, size_t* size) {
    const auto found = answers_.find(what);
    if (found == answers_.end()) {
      return real(device, what, room, value, size);
    }
    if (size != nullptr) {
      *size = found->second.size();
    }
    if (value != nullptr) {
      std::memcpy(value, found->second.data(), std::min(room, found->second.size()));
    }
    return CL_SUCCESS;
  }

  cl_int answer(decltype(&clGetKernelWorkGroupInfo) real, cl_kernel kernel, cl_device_id device,
                cl_kernel_work_group_info what, size_t room, void* value, size_t* size) const {
    const cl_int status = real(kernel, device, what, room, value, size);
    *static_cast<size_t*>(value) = std::min(*static_cast<size_t*>(value), most_items);
    return status;
  }

  opencl::Api real_ = opencl::api();
  std::map<cl_device_info, std::string> answers_;
};

}  // namespace trivet::test

#include "backend/opencl/hardware.h"

#include <CL/cl_ext.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "base/error.h"

namespace trivet::opencl {
namespace {

// With these, the smallest tile of a product fits.
constexpr int64_t kLeastItems = 16;
constexpr int64_t kLeastLocalBytes = 8192;

template <class Get, class Object>
std::string text_of(Get get, Object object, cl_uint what, const char* call) {
  size_t size = 0;
  check(get(object, what, 0, nullptr, &size), call);
  std::string text(size, '\0');
  check(get(object, what, size, text.data(), nullptr), call);
  text.erase(text.find_last_not_of(std::string_view(" \0", 2)) + 1);
  return text;
}

std::string text_of(cl_device_id device, cl_device_info what) {
  return text_of(api().clGetDeviceInfo, device, what, "clGetDeviceInfo");
}

template <class Number>
Number number_of(cl_device_id device, cl_device_info what) {
  Number number = 0;
  TRIVET_CL(clGetDeviceInfo, device, what, sizeof(number), &number, nullptr);
  return number;
}

Limits limits_of(cl_device_id device) {
  std::vector<size_t> sides(number_of<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
  TRIVET_CL(clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sides.size() * sizeof(size_t),
            sides.data(), nullptr);
  const auto items =
      std::min(number_of<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), sides.at(0));
  return {.compute_units = std::max(number_of<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS), 1U),
          .group_items = static_cast<int64_t>(items),
          .local_bytes = number_of<int64_t>(device, CL_DEVICE_LOCAL_MEM_SIZE),
          .buffer_bytes = number_of<int64_t>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)};
}

// OpenCL has no query for it. Mali's driver, for one, copies such memory at each use.
bool maps_pages(const Hardware& device) {
  constexpr cl_uint kIntel = 0x8086;
  constexpr cl_uint kAmd = 0x1002;
  const auto vendor = number_of<cl_uint>(device.id, CL_DEVICE_VENDOR_ID);
  return (device.type & CL_DEVICE_TYPE_CPU) != 0 || vendor == kIntel || vendor == kAmd;
}

std::string find_obstacle(const Hardware& device) {
  const std::string version = text_of(device.id, CL_DEVICE_OPENCL_C_VERSION);
  if (version < "OpenCL C 1.2") {
    return fmt::format("it has only {}, and 1.2 is needed", version);
  }
  if (text_of(device.id, CL_DEVICE_PROFILE) != "FULL_PROFILE") {
    return "it has only the embedded profile";
  }
  for (const cl_device_info need :
       {CL_DEVICE_AVAILABLE, CL_DEVICE_COMPILER_AVAILABLE, CL_DEVICE_ENDIAN_LITTLE}) {
    if (number_of<cl_bool>(device.id, need) == CL_FALSE) {
      return "it is not available, has no compiler, or is big-endian";
    }
  }
  const bool is_roomy =
      device.limits.group_items >= kLeastItems && device.limits.local_bytes >= kLeastLocalBytes;
  return is_roomy ? "" : "its work-groups or its local memory are too small";
}

void add_devices(cl_platform_id platform, std::vector<Hardware>& list) {
  cl_uint count = 0;
  const cl_int status = api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  if (status == CL_DEVICE_NOT_FOUND) {
    return;
  }
  check(status, "clGetDeviceIDs");
  std::vector<cl_device_id> ids(count);
  TRIVET_CL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr);
  for (cl_device_id id : ids) {
    Hardware device{
        .id = id,
        .name = text_of(id, CL_DEVICE_NAME),
        .platform =
            text_of(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME, "clGetPlatformInfo"),
        .driver = text_of(id, CL_DRIVER_VERSION),
        .type = number_of<cl_device_type>(id, CL_DEVICE_TYPE),
        .limits = limits_of(id),
        .has_halves = text_of(id, CL_DEVICE_EXTENSIONS).find("cl_khr_fp16") != std::string::npos,
        .shares_memory = number_of<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE};
    device.maps_pages = device.shares_memory && maps_pages(device);
    device.obstacle = find_obstacle(device);
    list.push_back(std::move(device));
  }
}

std::vector<cl_platform_id> list_platforms() {
  cl_uint count = 0;
  if (const cl_int status = api().clGetPlatformIDs(0, nullptr, &count);
      status != CL_PLATFORM_NOT_FOUND_KHR) {
    check(status, "clGetPlatformIDs");
  }
  if (count == 0) {
    fail(ErrorCode::unsupported, "no OpenCL driver is installed");
  }
  std::vector<cl_platform_id> platforms(count);
  TRIVET_CL(clGetPlatformIDs, count, platforms.data(), nullptr);
  return platforms;
}

bool is_usable(const Hardware& device) {
  return device.obstacle.empty();
}

bool mentions(std::string_view text, std::string_view part) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return !std::ranges::search(text, part, {}, lower, lower).empty();
}

// The higher, the better.
int preference_for(const Hardware& device) {
  const bool is_gpu = (device.type & CL_DEVICE_TYPE_GPU) != 0;
  return !is_usable(device) ? 0 : !is_gpu ? 1 : device.shares_memory ? 2 : 3;
}

}  // namespace

std::string Hardware::identity() const {
  return fmt::format("{}, {} {}", name, platform, driver);
}

const char* Hardware::kind() const {
  return (type & CL_DEVICE_TYPE_CPU) != 0   ? "CPU"
         : (type & CL_DEVICE_TYPE_GPU) != 0 ? "GPU"
                                            : "accelerator";
}

// One broken driver must not hide the devices of the others.
std::vector<Hardware> list_hardware() {
  api();
  static std::mutex mutex;  // some drivers start up wrongly when two threads ask at once
  const std::scoped_lock lock(mutex);
  std::vector<Hardware> list;
  std::string failure = "the OpenCL drivers have no device";
  for (cl_platform_id platform : list_platforms()) {
    try {
      add_devices(platform, list);
    } catch (const Error& error) {
      failure = error.what();
    }
  }
  if (std::ranges::none_of(list, is_usable)) {
    fail(ErrorCode::unsupported, "{}",
         list.empty() ? failure : "no OpenCL device is usable: " + describe_hardware(list));
  }
  return list;
}

const Hardware& choose_hardware(const std::vector<Hardware>& list, std::string wanted) {
  if (const char* setting = std::getenv("TRIVET_OPENCL_DEVICE"); wanted.empty() && setting) {
    wanted = setting;
  }
  const Hardware* best = nullptr;
  for (size_t index = 0; index < list.size(); ++index) {
    const Hardware& device = list[index];
    if (wanted == std::to_string(index)) {
      best = &device;
      break;
    }
    // A short number is an index, and a longer one may be a model's, such as 4090.
    const bool is_index =
        wanted.size() <= 2 && wanted.find_first_not_of("0123456789") == std::string::npos;
    const bool matches =
        wanted.empty() || (!is_index && mentions(device.name + ", " + device.platform, wanted));
    if (matches && (best == nullptr || preference_for(device) > preference_for(*best))) {
      best = &device;
    }
  }
  if (best == nullptr || !is_usable(*best)) {
    fail(ErrorCode::bad_argument, "there is no usable OpenCL device '{}'; there are: {}", wanted,
         describe_hardware(list));
  }
  return *best;
}

std::string describe_hardware(const std::vector<Hardware>& list) {
  std::string text;
  for (size_t index = 0; index < list.size(); ++index) {
    const Hardware& device = list[index];
    text += fmt::format("{}{}: {} ({})", index > 0 ? "; " : "", index, device.identity(),
                        is_usable(device) ? device.kind() : device.obstacle);
  }
  return text;
}

}  // namespace trivet::opencl

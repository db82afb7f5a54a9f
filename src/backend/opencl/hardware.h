// The OpenCL devices of this machine, their limits, and the choice of one.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backend/opencl/api.h"

namespace trivet::opencl {

struct Limits {
  int64_t compute_units = 1;
  int64_t group_items = 1;
  int64_t local_bytes = 0;
  int64_t buffer_bytes = 0;

  bool operator==(const Limits&) const = default;
};

struct Hardware {
  cl_device_id id = nullptr;
  std::string name;
  std::string platform;
  std::string driver;
  cl_device_type type = 0;
  Limits limits;
  bool has_halves = false;
  bool shares_memory = false;  // with the host
  bool maps_pages = false;     // it can use the application's own memory, and not just copy that
  std::string obstacle;        // why it cannot be used, if it cannot

  // What tuning is kept by.
  std::string identity() const;

  // "GPU", or what else it is.
  const char* kind() const;

  bool operator==(const Hardware&) const = default;
};

// In the order of their indices. Throws `unsupported`, saying why, unless one is usable.
std::vector<Hardware> list_hardware();

// `wanted` is an index, or part of a name in either case. If it is empty, TRIVET_OPENCL_DEVICE
// stands for it, and otherwise GPUs come first, and of those the ones with memory of their own.
const Hardware& choose_hardware(const std::vector<Hardware>& list, std::string wanted);

// "0: name (GPU); 1: ..."
std::string describe_hardware(const std::vector<Hardware>& list);

}  // namespace trivet::opencl

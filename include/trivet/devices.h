// Which backends can run here, and what has passed between an executor and its devices.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace trivet {

struct BackendStatus {
  std::string name;
  bool usable = false;
  std::string detail;  // what it is, or why it is not usable
};

// The built-in backends, then the registered ones. Each device is started, and ended again. The
// command is for `device`, as in CompileOptions.
std::vector<BackendStatus> devices(const std::vector<std::string>& device_command = {});

// Executors that share threads share their devices, and so these.
struct DeviceStatistics {
  size_t starts = 0;
  size_t losses = 0;
  size_t requests = 0;      // each has one reply; on OpenCL, the runs of partitions
  size_t weight_bytes = 0;  // that were sent
  // Of other tensors, copied to a device and from it.
  size_t bytes_in = 0;
  size_t bytes_out = 0;
  size_t builds = 0;  // of OpenCL programs, from their source
};

}  // namespace trivet
#pragma GCC visibility pop

// What every executor on one OpenCL device shares: the programs that have been built, and the
// weights. It lasts as long as the process, unless it is lost.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <tuple>

#include "backend/opencl/hardware.h"
#include "backend/opencl/sources.h"
#include "backend/tuning.h"
#include "trivet/devices.h"
#include "trivet/tensor.h"

namespace trivet::opencl {

// For memory that kernels only read. With these, drivers take pages that cannot be written.
inline constexpr cl_mem_flags kConstantFlags = CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS;

struct Weight {
  Tensor tensor;  // which the memory may be
  Owned<cl_mem> memory;
};

class Context {
 public:
  static std::shared_ptr<Context> open(const Hardware& hardware);

  explicit Context(Hardware hardware);

  const Hardware& hardware() const { return hardware_; }

  bool is_lost() const { return is_lost_; }
  void note_lost() { is_lost_ = true; }

  Owned<cl_command_queue> make_queue(cl_command_queue_properties properties) const;

  // Throws `limit` for more than one buffer may hold.
  Owned<cl_mem> make_buffer(cl_mem_flags flags, size_t bytes, const void* host = nullptr) const;

  // Whether the device can use so many of the host's bytes where they lie, for less than a copy.
  bool may_borrow(size_t bytes) const;

  // Over those bytes. Null if the driver refuses them.
  Owned<cl_mem> borrow(cl_mem_flags flags, std::span<const std::byte> bytes) const;

  // As float16 if `halved`. It stays for as long as anyone holds it.
  std::shared_ptr<const Weight> upload(const Tensor& tensor, bool halved, DeviceStatistics& counts);

  // From the binary in `findings`, if the driver takes that, and otherwise from the source.
  cl_program program(const Variant& variant, const Findings& findings, DeviceStatistics& counts);

 private:
  Owned<cl_program> load(const Variant& variant, const std::string& binary) const;
  Owned<cl_program> build(const Variant& variant) const;

  Hardware hardware_;
  Owned<cl_context> context_;
  std::atomic<bool> is_lost_ = false;

  std::mutex mutex_;  // for the rest
  std::map<std::string, Owned<cl_program>> programs_;
  std::map<std::string, std::string> failures_;  // of builds, which are not tried again
  std::map<std::tuple<const std::byte*, size_t, bool>, std::weak_ptr<const Weight>> weights_;
  size_t next_sweep_ = 0;  // the count of those at which the expired ones go
};

std::string binary_of(cl_program program);

}  // namespace trivet::opencl

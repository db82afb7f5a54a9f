#include "backend/opencl/opencl_device.h"

#include <bit>

#include "backend/opencl/kernels/parameters.h"
#include "base/error.h"

namespace trivet::opencl {

OpenClDevice::OpenClDevice(Hardware hardware, std::shared_ptr<const Findings> findings)
    : hardware_(std::move(hardware)), tuner_(std::move(findings)) {
  start();
}

void OpenClDevice::start() {
  arena_.reset();
  queues_ = {};
  programs_.clear();
  context_ = Context::open(hardware_);
  ++counts_.starts;
}

void OpenClDevice::use_for(const Interruption& interruption,
                           const std::function<void(const Turn&)>& work) {
  const std::unique_lock lock = interruption.lock(mutex_.get());
  try {
    api();
    if (context_->is_lost()) {
      start();
    }
    work(Turn(*this));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::device_lost) {
      context_->note_lost();
      ++counts_.losses;
    }
    throw;
  }
}

void OpenClDevice::release_memory() {
  const std::scoped_lock lock(mutex_.get());
  arena_.reset();
}

DeviceStatistics OpenClDevice::statistics() const {
  const std::scoped_lock lock(mutex_.get());
  return counts_;
}

// The last run builds what the winners need, and has the driver finish whatever it puts off.
Findings OpenClDevice::tune(const std::function<void()>& run, const ProgressHandler& progress) {
  for (size_t trial = 0; trial <= Tuner::kTrials; ++trial) {
    progress(trial, Tuner::kTrials + 1);
    use({}, [&](const Turn&) {
      trial < Tuner::kTrials ? tuner_.begin_trial(trial) : tuner_.end_trials();
      programs_.clear();
    });
    try {
      run();
    } catch (const Error&) {
      if (trial == 0 || trial == Tuner::kTrials) {  // otherwise the device cannot run some tile
        throw;
      }
    }
  }
  Findings findings;
  use({}, [&](const Turn&) {
    findings = tuner_.findings();
    for (const auto& [key, program] : programs_) {
      findings[key] = binary_of(program);
    }
  });
  progress(Tuner::kTrials + 1, Tuner::kTrials + 1);
  return findings;
}

cl_command_queue OpenClDevice::Turn::queue(bool is_timed) const {
  Owned<cl_command_queue>& queue = device_.queues_[is_timed ? 1 : 0];
  if (queue == nullptr) {
    queue = context()->make_queue(is_timed ? CL_QUEUE_PROFILING_ENABLE : 0);
  }
  return queue.get();
}

cl_mem OpenClDevice::Turn::arena(size_t bytes) const {
  if (device_.arena_ == nullptr || bytes > device_.arena_bytes_) {
    device_.arena_.reset();  // first, so that the old and the new are never held together
    const cl_mem_flags place = hardware().shares_memory ? CL_MEM_ALLOC_HOST_PTR : 0;
    device_.arena_ = context()->make_buffer(CL_MEM_READ_WRITE | place, bytes);
    device_.arena_bytes_ = bytes;
    ++device_.arena_number_;
  }
  return device_.arena_.get();
}

Owned<cl_kernel> OpenClDevice::Turn::make_kernel(const Kernel& kernel) const {
  cl_program program = context()->program(kernel.variant, tuner().findings(), counts());
  device_.programs_[kernel.variant.key()] = program;
  return Owned<cl_kernel>(TRIVET_CL_MAKE(clCreateKernel, program, kernel.name));
}

int OpenClDevice::Turn::group_size(const Kernel& kernel) const {
  int& size = device_.group_sizes_[kernel.name + kernel.variant.options];
  if (size == 0) {
    size_t most = 0;
    TRIVET_CL(clGetKernelWorkGroupInfo, make_kernel(kernel).get(), hardware().id,
              CL_KERNEL_WORK_GROUP_SIZE, sizeof(most), &most, nullptr);
    const auto limit = std::min<size_t>(hardware().limits.group_items, kLargestGroup);
    size = static_cast<int>(std::bit_floor(std::clamp<size_t>(most, 1, limit)));
  }
  return size;
}

}  // namespace trivet::opencl

// An executor's place on an OpenCL device: its queue and its arena, which it makes anew after a
// loss.
#pragma once

#include "backend/device.h"
#include "backend/opencl/context.h"
#include "backend/opencl/tuner.h"
#include "base/fork_safe_mutex.h"
#include "base/interruption.h"

namespace trivet::opencl {

class OpenClDevice final : public Device {
 public:
  OpenClDevice(Hardware hardware, std::shared_ptr<const Findings> findings);

  void release_memory() override;
  DeviceStatistics statistics() const override;
  Findings tune(const std::function<void()>& run, const ProgressHandler& progress) override;

  // The device is its holder's alone.
  class Turn {
   public:
    const Hardware& hardware() const { return device_.hardware_; }
    const std::shared_ptr<Context>& context() const { return device_.context_; }
    Tuner& tuner() const { return device_.tuner_; }
    DeviceStatistics& counts() const { return device_.counts_; }

    // Only the second kind of queue keeps times.
    cl_command_queue queue(bool is_timed) const;

    // It holds nothing from one turn to the next. A new one has a new `arena_number`.
    cl_mem arena(size_t bytes) const;
    size_t arena_number() const { return device_.arena_number_; }

    Owned<cl_kernel> make_kernel(const Kernel& kernel) const;

    // The most items that it can have in a group, up to kLargestGroup: a power of two.
    int group_size(const Kernel& kernel) const;

   private:
    friend class OpenClDevice;

    explicit Turn(OpenClDevice& device) : device_(device) {}

    OpenClDevice& device_;
  };

  // Calls `work(turn)`, and notes if that loses the device.
  template <class Work>
  void use(const Interruption& interruption, const Work& work) {
    use_for(interruption, std::cref(work));
  }

 private:
  void use_for(const Interruption& interruption, const std::function<void(const Turn&)>& work);
  void start();

  const Hardware hardware_;
  mutable ForkSafeMutex mutex_;  // for the rest
  Tuner tuner_;
  DeviceStatistics counts_;
  std::shared_ptr<Context> context_;
  std::array<Owned<cl_command_queue>, 2> queues_;
  Owned<cl_mem> arena_;
  size_t arena_bytes_ = 0;
  size_t arena_number_ = 0;
  std::map<std::string, cl_program> programs_;  // that it has used, by their keys
  std::map<std::string, int> group_sizes_;
};

}  // namespace trivet::opencl

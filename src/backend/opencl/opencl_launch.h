// A bound partition on an OpenCL device. Its kernels keep their arguments, so a run only queues
// them between its transfers, and waits once.
#pragma once

#include "backend/backend.h"
#include "backend/offload.h"
#include "backend/opencl/commands.h"
#include "backend/opencl/kernels/parameters.h"
#include "backend/opencl/opencl_device.h"

namespace trivet::opencl {

class OpenClLaunch final : public Launch {
 public:
  using Turn = OpenClDevice::Turn;

  OpenClLaunch(OpenClDevice& device, const Turn& turn, Offload offload, Commands commands,
               size_t partition);

  void place(const MemoryMap& memory) override;
  int64_t device_bytes() const override { return faults_start_; }
  const MemoryMap* device_memory() const override { return &offload_.memory; }
  Fence submit(const RunContext& context) override;

 private:
  // One of the commands' buffers, and the arguments that it is.
  struct Slot {
    struct Use {
      size_t command;
      size_t operand;
    };

    cl_mem memory = nullptr;  // null until they have been set
    int64_t start = 0;
    std::vector<Use> uses;
  };

  // A port. It follows the intermediates in the arena, in runs that do not borrow the host's bytes.
  struct Crossing {
    uint32_t slot;
    int64_t start;
    std::span<std::byte> host = {};
    Owned<cl_mem> borrowed = {};
  };

  void load(const Turn& turn);
  void point(Slot& slot, cl_mem memory, int64_t start);
  bool overlaps_another(const Crossing& crossing) const;
  void send(const Turn& turn, const RunContext& context, cl_command_queue queue, cl_mem arena);
  void enqueue(cl_command_queue queue, const Interruption& interruption, bool is_timed);
  void receive(const Turn& turn, cl_command_queue queue, cl_mem arena);
  void run(const Turn& turn, const RunContext& context);
  void expect_no_fault() const;
  std::vector<Interval> read_times(Interval::Clock::time_point first_queued) const;
  void report(const Reporter& reporter, const Interval& whole,
              std::span<const Interval> times) const;

  OpenClDevice& device_;
  Offload offload_;
  Commands commands_;
  size_t partition_;
  std::vector<Slot> slots_;  // as the Offload numbers them, and then the faults'
  std::vector<Crossing> crossings_;
  int64_t faults_start_ = 0;
  std::vector<Fault> faults_;

  // Of the context in which it was loaded.
  std::shared_ptr<Context> context_;
  std::vector<std::shared_ptr<const Weight>> weights_;
  std::vector<Owned<cl_kernel>> kernels_;
  size_t arena_number_ = 0;

  // Of the run in hand.
  std::vector<Owned<cl_event>> events_;  // for each command, if it is timed
  size_t bytes_in_ = 0;
  size_t bytes_out_ = 0;
};

}  // namespace trivet::opencl

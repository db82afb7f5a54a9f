// A bound partition on a remote device. Its first run in each life of the device's process sends
// the weights and the commands, and every other is one request and one reply.
#pragma once

#include "backend/backend.h"
#include "backend/cpu/commands.h"
#include "backend/offload.h"
#include "backend/remote/remote_device.h"

namespace trivet::remote {

class RemoteLaunch final : public Launch {
 public:
  RemoteLaunch(RemoteDevice& device, Offload offload, cpu::Commands commands, size_t partition);

  void place(const MemoryMap& memory) override;
  int64_t device_bytes() const override { return static_cast<int64_t>(offload_.arena_bytes); }
  const MemoryMap* device_memory() const override { return &offload_.memory; }
  Fence submit(const RunContext& context) override;

 private:
  using Turn = RemoteDevice::Turn;

  // A port's tensor, where the host has it and where it lies in the shared window.
  struct Copy {
    std::span<std::byte> host;
    std::byte* shared;
  };

  void load(const Turn& turn);
  void bind_slots(const Turn& turn, const RunContext& context);
  void run(const RunContext& context);
  void expect_success(const device::Verdict& verdict, const Turn& turn) const;
  void report(const Reporter& reporter, const Interval& whole, const Interval& exchange,
              const Turn& turn) const;

  RemoteDevice& device_;
  Offload offload_;
  cpu::Commands commands_;
  size_t partition_;
  std::vector<std::shared_ptr<Weight>> weights_;
  std::vector<uint64_t> window_offsets_;  // for each port, and then their end
  Object list_;
  // The slots are the arena, the ports, and then the buffers of weights.
  std::vector<device::Binding> bindings_;

  // Of the run in hand.
  std::vector<std::span<const std::byte>> request_;
  std::vector<std::span<std::byte>> results_;
  std::vector<Copy> copies_out_;
  std::vector<device::TaskTime> times_;
  size_t bytes_in_ = 0;
  size_t bytes_out_ = 0;
};

}  // namespace trivet::remote

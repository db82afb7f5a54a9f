// What an executor holds of a backend that has memory of its own.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/tuning.h"
#include "simd/target.h"
#include "trivet/buffer.h"
#include "trivet/devices.h"

namespace trivet {

class Backend;

// A state tensor that stays on a device. Launches know it by the address of its host memory, which
// is current only until one of them has written it.
class Resident {
 public:
  virtual ~Resident() = default;

  // Whether it was current only on a device that has ended since.
  virtual bool is_lost() const = 0;

  // Makes the host's memory current. Throws `device_lost`.
  virtual void fetch() = 0;

  // The host's memory has been written, and may have another size. Zeros need not be sent.
  virtual void note_written(bool all_zeros) = 0;

  std::span<std::byte> host;
};

// What a device can use where it lies, for the run in hand.
struct Whereabouts {
  std::vector<Resident*> residents;
  std::vector<const Buffer*> buffers;  // the caller's, with descriptors
};

// Several executors may share one, and take turns.
class Device {
 public:
  virtual ~Device() = default;

  // Only for a backend that `is_remote`.
  virtual std::unique_ptr<Resident> make_resident() { return nullptr; }

  // Gives back what holds nothing between runs.
  virtual void release_memory() = 0;

  virtual DeviceStatistics statistics() const = 0;

  // Times its choices. `run` runs the model on this device, with plans that it makes anew.
  virtual Findings tune(const std::function<void()>& /*run*/, const ProgressHandler& /*progress*/) {
    return {};
  }
};

// A device, as a Program needs it.
struct DeviceChoice {
  const Backend* backend = nullptr;
  InstructionSet instruction_set = InstructionSet::plain;  // that its weights are packed for
  std::vector<std::string> command;                        // empty for the usual program
  std::string name = {};  // or an index, among the backend's devices; empty for the usual one
  std::shared_ptr<const Tunings> tunings = {};

  bool operator==(const DeviceChoice&) const = default;
};

struct OpenDevice {
  const Backend* backend = nullptr;
  std::shared_ptr<Device> device;
};

}  // namespace trivet

// One of an executor's state tensors. A run reads one copy and writes the other, so a run that
// fails changes nothing. Both may stay on a device, with which they can be lost.
#pragma once

#include "backend/device.h"
#include "trivet/program.h"

namespace trivet {

// Keeps `to`'s memory where it can.
void copy_into(const Tensor& from, Tensor& to);

class State {
 public:
  // `home` is the device that it stays on, or null.
  State(const TensorInfo& info, const Tensor& initial, Device* home);

  // These two copy it, out and in.
  Tensor get();
  void set(const Tensor& value);

  // Before a run, which may take `current` and `next` for tensors like any others. Throws
  // `device_lost` if the state has been lost.
  void prepare(Whereabouts& whereabouts);
  const Tensor& current() const { return current_.tensor; }
  Tensor& next() { return next_.tensor; }

  // After it. Throws unless `next` has kept its shape.
  void check_next() const;
  void advance() { std::swap(current_, next_); }

  // From now on it is the host's, or it is lost until it is set.
  void leave_device();

 private:
  struct Copy {
    Tensor tensor;
    std::unique_ptr<Resident> resident;  // null on the host
  };

  void expect_kept() const;

  const TensorInfo* info_;
  Copy current_;
  Copy next_;
  bool was_lost_ = false;  // before it left the device
};

}  // namespace trivet

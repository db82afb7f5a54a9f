// One of an executor's state tensors. A run reads one copy and writes the other, so a run that
// fails changes nothing; but a cache has only one, which is updated in place. They may stay on a
// device, with which they can be lost.
#pragma once

#include "backend/device.h"
#include "runtime/demand.h"
#include "trivet/program.h"

namespace trivet {

// Keeps `to`'s memory where it can.
void copy_into(const Tensor& from, Tensor& to);

class State {
 public:
  // `home` is the device that it stays on, or null. It must be set before it is used.
  State(const TensorInfo& info, Device* home, bool in_place);

  // What it takes, with so many bytes in a copy.
  size_t bytes_for(size_t copy) const { return in_place_ ? copy : 2 * copy; }

  // These two copy it, out and in.
  Tensor get();
  void set(const Tensor& value);
  void set_zeros(const Shape& shape);
  // For one on the host that is updated in place: its elements are the buffer's from now on.
  void borrow(const Buffer& buffer, const Shape& shape);

  // Before a run, which may take `current` and `next` for tensors like any others. Throws
  // `device_lost` if the state has been lost.
  void prepare(Whereabouts& whereabouts);
  const Tensor& current() const { return current_.tensor; }
  Tensor& next() { return next_.tensor; }
  // Where `next` must lie, if it is updated in place; otherwise null.
  const OutputBinding* binding() const { return in_place_ ? &binding_ : nullptr; }

  // After it. Throws unless `next` has kept its shape.
  void check_next() const;
  void advance();

  // From now on it is the host's, or it is lost until it is set.
  void leave_device();

 private:
  struct Copy {
    Tensor tensor;
    std::unique_ptr<Resident> resident;  // null on the host
  };

  void expect_kept() const;
  void note_written(bool all_zeros);

  const TensorInfo* info_;
  bool in_place_;
  OutputBinding binding_;
  Copy current_;
  Copy next_;
  bool was_lost_ = false;  // before it left the device
};

}  // namespace trivet

// A state tensor in a buffer of a remote device, and which of its two copies is current.
#pragma once

#include "backend/remote/remote_device.h"

namespace trivet::remote {

class RemoteResident final : public Resident {
 public:
  explicit RemoteResident(RemoteDevice& device) : device_(device) {}

  bool is_lost() const override;
  void fetch() override;
  void note_written(bool all_zeros) override;

  // Its buffer, made current. Throws if it is lost.
  const Object& for_reading(const RemoteDevice::Turn& turn);
  const Object& for_writing(const RemoteDevice::Turn& turn);

 private:
  void expect_kept() const;
  void provide_buffer(const RemoteDevice::Turn& turn);

  RemoteDevice& device_;
  Object buffer_;
  bool is_on_host_ = true;
  bool is_on_device_ = false;  // if the buffer lives
  bool is_zeros_ = false;      // as a new buffer is
};

}  // namespace trivet::remote

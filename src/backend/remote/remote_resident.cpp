#include "backend/remote/remote_resident.h"

#include "base/error.h"

namespace trivet::remote {

bool RemoteResident::is_lost() const {
  return !is_on_host_ && (!buffer_.is_live() || buffer_.is_inherited());
}

void RemoteResident::expect_kept() const {
  if (is_lost()) {
    fail(ErrorCode::device_lost, "a state tensor was lost with it");
  }
}

void RemoteResident::fetch() {
  if (is_on_host_) {
    return;
  }
  with_context([&] { return fmt::format("device '{}'", device_.name()); },
               [&] {
                 const std::scoped_lock lock(device_.mutex_.get());
                 expect_kept();
                 device_.client_->read(buffer_, host, {});
                 device_.counters_->bytes_out += host.size();
               });
  is_on_host_ = true;
}

void RemoteResident::note_written(bool all_zeros) {
  is_on_host_ = true;
  is_on_device_ = false;
  is_zeros_ = all_zeros;
  if (all_zeros) {
    buffer_ = {};
  }
}

void RemoteResident::provide_buffer(const RemoteDevice::Turn& turn) {
  if (!buffer_.is_live() || buffer_.bytes() != host.size()) {
    buffer_ = turn.client().allocate(host.size(), turn.interruption());
    is_on_device_ = is_zeros_;
  }
}

const Object& RemoteResident::for_reading(const RemoteDevice::Turn& turn) {
  expect_kept();
  provide_buffer(turn);
  if (!is_on_device_) {
    turn.client().write(buffer_, 0, host, turn.interruption());
    turn.counters().bytes_in += host.size();
    is_on_device_ = true;
  }
  return buffer_;
}

const Object& RemoteResident::for_writing(const RemoteDevice::Turn& turn) {
  provide_buffer(turn);
  is_zeros_ = false;
  is_on_host_ = false;
  is_on_device_ = true;
  return buffer_;
}

}  // namespace trivet::remote

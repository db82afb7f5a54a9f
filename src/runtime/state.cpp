#include "runtime/state.h"

#include <algorithm>

#include "base/allocate.h"
#include "base/checked.h"
#include "base/error.h"

namespace trivet {

void copy_into(const Tensor& from, Tensor& to) {
  to.resize(from.dtype(), from.shape());
  std::copy_n(from.data(), from.byte_size(), to.data());
}

State::State(const TensorInfo& info, Device* home, bool in_place)
    : info_(&info), in_place_(in_place), binding_{&info} {
  if (home != nullptr) {
    current_.resident = home->make_resident();
    next_.resident = in_place ? nullptr : home->make_resident();
  }
}

void State::expect_kept() const {
  if (was_lost_ || (current_.resident != nullptr && current_.resident->is_lost())) {
    fail(ErrorCode::device_lost, "state '{}' was lost with its device; reset it, or set it",
         info_->name);
  }
}

Tensor State::get() {
  expect_kept();
  if (current_.resident != nullptr) {
    with_context([&] { return fmt::format("state '{}'", info_->name); },
                 [&] { current_.resident->fetch(); });
  }
  return current_.tensor.clone();
}

void State::set(const Tensor& value) {
  copy_into(value, current_.tensor);
  note_written(false);
}

void State::set_zeros(const Shape& shape) {
  const std::shared_ptr<std::byte> zeros =
      allocate_zeros(checked_multiply(element_count(shape), size_of(info_->dtype)));
  current_.tensor.refer_to(info_->dtype, shape, zeros.get(), zeros);
  note_written(true);
}

void State::borrow(const Buffer& buffer, const Shape& shape) {
  current_.tensor.refer_to(info_->dtype, shape, buffer.data(), buffer.owner());
  binding_.buffer = buffer.part(0, current_.tensor.byte_size());
}

void State::note_written(bool all_zeros) {
  was_lost_ = false;
  if (in_place_) {
    binding_.buffer = Buffer::writable({current_.tensor.data(), current_.tensor.byte_size()});
  }
  if (current_.resident != nullptr) {
    current_.resident->note_written(all_zeros);
  }
}

void State::prepare(Whereabouts& whereabouts) {
  expect_kept();
  if (next_.resident != nullptr) {
    next_.tensor.resize(current_.tensor.dtype(), current_.tensor.shape());
  }
  for (Copy* copy : {&current_, &next_}) {
    if (copy->resident != nullptr) {
      copy->resident->host = {copy->tensor.data(), copy->tensor.byte_size()};
      whereabouts.residents.push_back(copy->resident.get());
    }
  }
}

void State::check_next() const {
  if (next_.tensor.shape() != current_.tensor.shape()) {
    fail(ErrorCode::bad_argument, "state '{}' has the shape {}, but is assigned {}", info_->name,
         to_string(current_.tensor.shape()), to_string(next_.tensor.shape()));
  }
}

void State::advance() {
  if (!in_place_) {
    std::swap(current_, next_);
  }
}

void State::leave_device() {
  if (current_.resident == nullptr) {
    return;
  }
  try {
    current_.resident->fetch();
  } catch (const Error&) {
    was_lost_ = true;
  }
  current_.resident.reset();
  next_.resident.reset();
}

}  // namespace trivet

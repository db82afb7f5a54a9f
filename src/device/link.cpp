#include "device/link.h"

namespace trivet::device {

bool Link::receive(std::span<std::byte> bytes) {
  if (state_ == State::open && !bytes.empty() && !platform_.receive(bytes)) {
    state_ = State::closed;
  }
  checksum_ = extend_checksum(checksum_, bytes);
  return state_ == State::open;
}

bool Link::begin_request() {
  checksum_ = 0;
  if (receive(writable_bytes_of(request_)) && request_.magic != kMagic) {
    state_ = State::corrupt;
  }
  unread_ = request_.bytes;
  in_request_ = state_ == State::open;
  return in_request_;
}

bool Link::read(std::span<std::byte> bytes) {
  if (bytes.size() > unread_) {
    return false;
  }
  unread_ -= bytes.size();
  return receive(bytes);
}

bool Link::end_request() {
  if (!in_request_) {
    return false;
  }
  in_request_ = false;
  const bool was_whole = unread_ == 0;
  while (unread_ > 0 && state_ == State::open) {
    read(
        std::span(waiting_).first(static_cast<size_t>(lesser<uint64_t>(unread_, waiting_.size()))));
  }
  const uint32_t expected = checksum_;
  if (uint32_t found = 0; receive(writable_bytes_of(found)) && found != expected) {
    state_ = State::corrupt;
  }
  return was_whole && state_ == State::open;
}

void Link::send(std::span<const std::byte> bytes) {
  if (state_ == State::open && !bytes.empty() && !platform_.send(bytes)) {
    state_ = State::closed;
  }
}

void Link::flush() {
  send(std::span(waiting_).first(waiting_count_));
  waiting_count_ = 0;
}

void Link::begin_reply(Status status, uint64_t bytes) {
  end_request();
  checksum_ = 0;
  write(bytes_of(Header{
      .code = static_cast<uint32_t>(status), .sequence = request_.sequence, .bytes = bytes}));
}

void Link::write(std::span<const std::byte> bytes) {
  checksum_ = extend_checksum(checksum_, bytes);
  if (bytes.size() > waiting_.size() - waiting_count_) {
    flush();
  }
  if (bytes.size() > waiting_.size()) {
    send(bytes);
  } else if (!bytes.empty()) {
    __builtin_memcpy(&waiting_[waiting_count_], bytes.data(), bytes.size());
    waiting_count_ += bytes.size();
  }
}

void Link::end_reply() {
  const uint32_t checksum = checksum_;
  write(bytes_of(checksum));
  flush();
}

void Link::reply(Status status, std::span<const std::byte> body) {
  begin_reply(status, body.size());
  write(body);
  end_reply();
}

}  // namespace trivet::device

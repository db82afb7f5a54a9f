// The server's end of the stream: it frames requests and replies, and keeps their checksums.
#pragma once

#include "device/checksum.h"
#include "device/platform.h"

namespace trivet::device {

class Link {
 public:
  enum class State : uint8_t { open, closed, corrupt };

  explicit Link(Platform& platform) : platform_(platform) {}

  // Once it is not open, nothing more is read or sent.
  State state() const { return state_; }

  bool begin_request();
  uint32_t kind() const { return request_.code; }
  uint64_t unread() const { return unread_; }

  // False if the body has too few left.
  bool read(std::span<std::byte> bytes);

  // Passes over the rest of the request. True if there was none, and its checksum is right.
  bool end_request();

  void begin_reply(Status status, uint64_t bytes);
  void write(std::span<const std::byte> bytes);
  void end_reply();

  void reply(Status status, std::span<const std::byte> body = {});

 private:
  bool receive(std::span<std::byte> bytes);
  void send(std::span<const std::byte> bytes);
  void flush();

  Platform& platform_;
  State state_ = State::open;
  Header request_;
  uint64_t unread_ = 0;
  bool in_request_ = false;
  uint32_t checksum_ = 0;
  // A short reply goes out in one piece, so that the host wakes once.
  std::array<std::byte, 4096> waiting_ = {};
  size_t waiting_count_ = 0;
};

}  // namespace trivet::device

#include "device/hexagon/connection.h"

#include "device/hexagon/linux.h"
#include "device/hexagon/system.h"
#include "device/move_all.h"

namespace trivet::device::hexagon {
namespace {

constexpr int kInput = 0;
constexpr int kOutput = 1;
constexpr int kSocketLevel = 1;

// struct pollfd
struct Watch {
  static constexpr int16_t kReadable = 1;

  int32_t descriptor = -1;
  int16_t wanted = 0;
  int16_t happened = 0;
};

// struct iovec
struct Piece {
  std::byte* data = nullptr;
  size_t bytes = 0;
};

// struct cmsghdr, with room for as many descriptors as can come. QEMU would leak any that did not
// fit.
struct Attachment {
  static constexpr int32_t kDescriptors = 1;

  size_t bytes = 0;
  int32_t level = 0;
  int32_t type = 0;
  std::array<int32_t, 253> room;

  std::span<const int32_t> descriptors() const {
    if (level != kSocketLevel || type != kDescriptors) {
      return {};
    }
    return {room.data(), (bytes - offsetof(Attachment, room)) / sizeof(int32_t)};
  }
};

// struct msghdr
struct Message {
  void* sender = nullptr;
  size_t sender_bytes = 0;
  Piece* pieces = nullptr;
  size_t piece_count = 0;
  Attachment* attachment = nullptr;
  size_t attachment_bytes = 0;
  int32_t flags = 0;
};

// struct ucred
struct Credentials {
  int32_t process = 0;
  uint32_t user = 0;
  uint32_t group = 0;
};

// struct statx
struct FileStatus {
  std::array<std::byte, 40> before;
  uint64_t bytes;
  std::array<std::byte, 208> after;
};

// Whether something happened before the time was up.
bool poll(std::span<Watch> watches, Time time) {
  return system_call(Call::ppoll, watches.data(), watches.size(), &time, nullptr) > 0;
}

// 0 if it has none.
uint64_t size_of_file(int descriptor) {
  constexpr int kOfTheDescriptor = 0x1000;
  constexpr int kSize = 0x200;
  FileStatus status{};
  const int32_t result = system_call(Call::statx, descriptor, "", kOfTheDescriptor, kSize, &status);
  return result == 0 ? status.bytes : 0;
}

bool was_interrupted(int32_t status) {
  return status == kInterrupted;
}

// The process that made the socket, or 0 if there is none to be seen.
int find_host() {
  constexpr int kPeerCredentials = 17;
  Credentials host;
  size_t bytes = sizeof(host);
  system_call(Call::getsockopt, kInput, kSocketLevel, kPeerCredentials, &host, &bytes);
  return host.process;
}

// Where the system has no descriptors for processes, it asks after the host once a second.
[[noreturn]] void watch_host(void* /*unused*/) {
  const int host = find_host();
  const auto has_died = [host] {
    return host != 0 && system_call(Call::kill, host, 0) == kNoSuchProcess;
  };
  // An output that nobody reads any more has an event too, whatever is wanted.
  std::array watches = {Watch{system_call(Call::pidfd_open, host, 0), Watch::kReadable},
                        Watch{kOutput}};
  while (!has_died() && !poll(watches, {.seconds = 1})) {
  }
  exit_program(0);
}

}  // namespace

void Connection::hold(int descriptor) {
  if (held_ >= 0) {
    system_call(Call::close, held_);
  }
  held_ = descriptor;
}

int32_t Connection::receive_some(std::span<std::byte> bytes) {
  if (may_be_socket_) {
    Piece piece{bytes.data(), bytes.size()};
    Attachment attachment;
    Message message{.pieces = &piece,
                    .piece_count = 1,
                    .attachment = &attachment,
                    .attachment_bytes = sizeof(attachment)};
    const int32_t count = system_call(Call::recvmsg, kInput, &message, 0);
    for (const int descriptor : attachment.descriptors()) {
      hold(descriptor);
    }
    if (count != kNotASocket) {
      return count;
    }
    may_be_socket_ = false;
  }
  return system_call(Call::read, kInput, bytes.data(), bytes.size());
}

bool Connection::receive(std::span<std::byte> bytes) {
  return move_all(bytes, [this](auto left) { return receive_some(left); }, was_interrupted);
}

bool Connection::send(std::span<const std::byte> bytes) {
  return move_all(
      bytes, [](auto left) { return system_call(Call::write, kOutput, left.data(), left.size()); },
      was_interrupted);
}

bool Connection::has_input() {
  std::array watches = {Watch{kInput, Watch::kReadable}};
  return poll(watches, {});
}

std::byte* Connection::map(uint64_t offset, size_t bytes, bool writable) {
  // To touch a mapping past its file's end would be fatal.
  const uint64_t size = size_of_file(held_);
  const bool exists = offset <= size && bytes <= size - offset;
  std::byte* memory = exists ? map_file(held_, offset, bytes, writable) : nullptr;
  hold(-1);
  return memory;
}

void exit_with_host() {
  constexpr int kBrokenPipe = 13;
  constexpr int kSignalSetBytes = 8;
  const std::array<uint32_t, 5> ignore = {1};  // struct sigaction, whose handler comes first
  system_call(Call::rt_sigaction, kBrokenPipe, ignore.data(), nullptr, kSignalSetBytes);
  start_thread(watch_host, nullptr);  // without it, the end of the input must do
}

}  // namespace trivet::device::hexagon

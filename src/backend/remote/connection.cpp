#include "backend/remote/connection.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "device/checksum.h"

namespace trivet::remote {
namespace {

using namespace std::chrono_literals;
using device::bytes_of;
using device::Header;
using device::Kind;
using device::Status;
using device::writable_bytes_of;
using Clock = Interruption::Clock;
using Direction = ChildProcess::Direction;

// For a device to end its tasks in hand, once a run is interrupted.
constexpr std::chrono::milliseconds kGrace = 250ms;

// How long a device may be silent. One that is working says so each second.
std::chrono::nanoseconds read_patience() {
  constexpr double kLeast = 2;
  constexpr double kMost = 1e6;
  const char* setting = std::getenv("TRIVET_DEVICE_TIMEOUT");
  if (setting == nullptr || *setting == '\0') {
    return 30s;
  }
  char* end = nullptr;
  const double seconds = std::strtod(setting, &end);
  const bool is_in_range = seconds >= kLeast && seconds <= kMost;
  if (*end != '\0' || !is_in_range) {
    fail(ErrorCode::bad_argument,
         "TRIVET_DEVICE_TIMEOUT is '{}', but must be from {} to {} seconds", setting, kLeast,
         kMost);
  }
  return duration_cast<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
}

}  // namespace

class Connection::Exchange {
 public:
  Exchange(Connection& connection, const Request& request, const Interruption& interruption)
      : connection_(connection),
        process_(connection.process_.value()),
        request_(request),
        interruption_(interruption),
        sequence_(++connection.sequence_) {}

  device::Verdict run() {
    send(request_.kind, request_.body, request_.descriptor);
    may_cancel_ = request_.kind == Kind::run;
    device::Verdict verdict = receive_reply();
    for (; verdict.status == Status::working; verdict = receive_reply()) {
      watch(Clock::now());
    }
    return verdict;
  }

 private:
  void send(Kind kind, Pieces body, int descriptor) {
    Header header{.code = static_cast<uint32_t>(kind), .sequence = sequence_};
    for (const std::span<const std::byte> piece : body) {
      header.bytes += piece.size();
    }
    uint32_t checksum = device::extend_checksum(0, bytes_of(header));
    auto& pieces = connection_.pieces_;
    pieces.assign({bytes_of(header)});
    for (const std::span<const std::byte> piece : body) {
      checksum = device::extend_checksum(checksum, piece);
      pieces.push_back(piece);
    }
    pieces.push_back(bytes_of(checksum));

    for (std::span left(pieces); !left.empty();) {
      size_t count = transfer(Direction::send, [&] { return process_.send(left, descriptor); });
      descriptor = -1;
      for (; !left.empty() && count >= left.front().size(); left = left.subspan(1)) {
        count -= left.front().size();
      }
      if (count > 0) {
        left.front() = left.front().subspan(count);
      }
    }
  }

  void receive(std::span<std::byte> bytes) {
    for (std::span left = bytes; !left.empty();) {
      left = left.subspan(transfer(Direction::receive, [&] { return process_.receive(left); }));
    }
    checksum_ = device::extend_checksum(checksum_, bytes);
  }

  // The size of every reply is known beforehand, so its header decides nothing but its kind.
  device::Verdict receive_reply() {
    checksum_ = 0;
    Header header;
    receive(writable_bytes_of(header));
    if (header.magic != device::kMagic) {
      fail(ErrorCode::device_lost, "it sent what is no reply: \"{}\"",
           std::string_view(reinterpret_cast<const char*>(&header), sizeof(header)));
    }
    device::Verdict verdict{static_cast<Status>(header.code)};
    const std::array refusal = {writable_bytes_of(verdict.refusal)};
    const auto body = verdict.status == Status::ok ? request_.results : refusal;
    const auto expected = body.first(verdict.status == Status::working ? 0 : body.size());
    uint64_t bytes = 0;
    for (const std::span<std::byte> piece : expected) {
      bytes += piece.size();
    }
    expect(header.sequence == sequence_, "it answers another request");
    expect(is_possible(verdict.status), "its status makes no sense");
    expect(header.bytes == bytes, "its size is wrong");
    for (const std::span<std::byte> piece : expected) {
      receive(piece);
    }
    const uint32_t checksum = checksum_;
    uint32_t said = 0;
    receive(writable_bytes_of(said));
    expect(said == checksum, "its checksum is wrong");
    return verdict;
  }

  bool is_possible(Status status) const {
    const Kind kind = request_.kind;
    switch (status) {
      case Status::working:
      case Status::fault:
        return kind == Kind::run;
      case Status::cancelled:
        return has_cancelled_;
      case Status::unsupported:
        return kind == Kind::hello || kind == Kind::map;
      case Status::exhausted:
        return kind != Kind::release && kind != Kind::write && kind != Kind::read;
      default:
        return status < Status::unsupported;
    }
  }

  static void expect(bool holds, const char* otherwise) {
    if (!holds) {
      fail(ErrorCode::device_lost, "its reply is garbled: {}", otherwise);
    }
  }

  // Tries until some bytes move, and says how many.
  template <class Attempt>
  size_t transfer(Direction direction, const Attempt& attempt) {
    for (std::optional<Clock::time_point> since;;) {
      const std::optional<size_t> count = attempt();
      if (!count) {
        fail(ErrorCode::device_lost, "its process {}", process_.describe_end());
      }
      if (*count > 0) {
        return *count;
      }
      const Clock::time_point now = Clock::now();
      since = since.value_or(now);
      if (now - *since >= connection_.patience_) {
        fail(ErrorCode::device_lost, "it was silent for {} seconds, and was killed",
             std::chrono::duration<double>(connection_.patience_).count());
      }
      watch(now);
      process_.wait(direction, longest_wait(now));
    }
  }

  // Acts on the interruption, while the device has yet to answer.
  void watch(Clock::time_point now) {
    if (!interruption_.is_due()) {
      return;
    }
    end_of_grace_ = end_of_grace_.value_or(now + kGrace);
    if (now >= *end_of_grace_) {
      with_context([] { return "it did not answer, and was killed"; },
                   [&] { interruption_.check(); });
    }
    if (std::exchange(may_cancel_, false)) {
      has_cancelled_ = true;
      send(Kind::cancel, {}, -1);
    }
  }

  std::chrono::milliseconds longest_wait(Clock::time_point now) const {
    constexpr Clock::duration kBetweenLooksAtStop = 5ms;
    Clock::duration longest = std::min<Clock::duration>(connection_.patience_ / 4, 1s);
    if (const auto next = end_of_grace_ ? end_of_grace_ : interruption_.deadline) {
      longest = std::clamp(*next - now, Clock::duration::zero(), longest);
    }
    if (interruption_.stop.stop_possible()) {
      longest = std::min(longest, kBetweenLooksAtStop);
    }
    return std::chrono::ceil<std::chrono::milliseconds>(longest);
  }

  Connection& connection_;
  ChildProcess& process_;
  const Request& request_;
  const Interruption& interruption_;
  uint64_t sequence_;
  uint32_t checksum_ = 0;  // of the reply so far
  bool may_cancel_ = false;
  bool has_cancelled_ = false;
  std::optional<Clock::time_point> end_of_grace_;
};

Connection::Connection(const std::vector<std::string>& command)
    : patience_(read_patience()), process_(std::in_place, command) {}

device::Verdict Connection::exchange(const Request& request, const Interruption& interruption) {
  return Exchange(*this, request, interruption).run();
}

}  // namespace trivet::remote

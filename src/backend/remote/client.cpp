#include "backend/remote/client.h"

#include <algorithm>

#include "base/error.h"
#include "device/checksum.h"

namespace trivet::remote {
namespace {

using device::bytes_of;
using device::Handle;
using device::Kind;
using device::Status;
using device::writable_bytes_of;

// Of a long transfer. Between two, an interruption costs the device nothing.
constexpr size_t kMostBytesAtOnce = size_t{1} << 20;

constexpr std::array kStatusNames = {"ok",          "working",    "cancelled", "fault",
                                     "bad message", "bad handle", "bad range", "bad command",
                                     "unsupported", "exhausted"};

}  // namespace

Object::Object(std::shared_ptr<Client> client, Handle handle, uint64_t bytes)
    : client_(std::move(client)), handle_(handle), bytes_(bytes) {}

Object& Object::operator=(Object other) noexcept {
  std::swap(client_, other.client_);
  std::swap(handle_, other.handle_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

Object::~Object() {
  if (client_ != nullptr) {
    client_->retire(handle_);
  }
}

bool Object::is_live() const {
  return client_ != nullptr && client_->is_open();
}

bool Object::is_inherited() const {
  return client_ != nullptr && client_->is_inherited();
}

Client::Client(const std::vector<std::string>& command,
               std::optional<InstructionSet> instruction_set, int threads,
               const Interruption& interruption, std::shared_ptr<Counters> counters)
    : connection_(command), counters_(std::move(counters)) {
  greet(instruction_set, threads, interruption);
  ++counters_->starts;
}

void Client::greet(std::optional<InstructionSet> instruction_set, int threads,
                   const Interruption& interruption) {
  const std::string_view wanted = instruction_set ? name_of(*instruction_set) : "";
  device::Hello hello{.catalogue = device::catalogue_fingerprint(),
                      .threads = static_cast<uint64_t>(threads)};
  std::ranges::copy(wanted, hello.instruction_set.begin());
  device::Welcome welcome;
  const device::Verdict verdict =
      exchange({Kind::hello, std::array{bytes_of(hello)}, std::array{writable_bytes_of(welcome)}},
               interruption);
  if (verdict.status == Status::unsupported) {
    fail(ErrorCode::unsupported, "the program is for {}, which it does not run", wanted);
  }
  expect_ok(verdict, fmt::format("{} threads", threads));
  if (welcome.version != hello.version || welcome.catalogue != hello.catalogue) {
    fail(ErrorCode::unsupported,
         "it is from another release: it speaks protocol {} with kernels {:08x}, and this library "
         "{} with {:08x}",
         welcome.version, welcome.catalogue, hello.version, hello.catalogue);
  }

  constexpr int64_t kLeastBytes = 4 << 10;
  constexpr int64_t kMostBytes = int64_t{1} << 40;
  const auto is_size = [](int64_t bytes) { return bytes >= kLeastBytes && bytes <= kMostBytes; };
  welcome.instruction_set.back() = '\0';
  const std::optional<InstructionSet> found = find_instruction_set(welcome.instruction_set.data());
  if (!found || found != instruction_set.value_or(*found) || !is_size(welcome.l2_bytes) ||
      !is_size(welcome.scratch_bytes)) {
    abandon("its reply is garbled: it describes no processor that was asked for");
  }
  target_ = {*found, welcome.l2_bytes, welcome.scratch_bytes};
}

void Client::close() {
  is_open_ = false;
  connection_.close();
}

void Client::abandon(std::string_view cause) {
  close();
  ++counters_->losses;
  fail(ErrorCode::device_lost, "{}", cause);
}

device::Verdict Client::exchange(const Request& request, const Interruption& interruption) {
  interruption.check();
  ++counters_->requests;
  try {
    return connection_.exchange(request, interruption);
  } catch (...) {
    close();
    ++counters_->losses;
    throw;
  }
}

void Client::expect_ok(const device::Verdict& verdict, std::string_view what) {
  if (verdict.status == Status::exhausted) {
    fail(ErrorCode::limit, "it has no room for {}", what);
  }
  if (verdict.status != Status::ok) {
    abandon(fmt::format("it refused {}, saying '{}'", what,
                        kStatusNames.at(static_cast<size_t>(verdict.status))));
  }
}

Object Client::adopt(Handle handle, uint64_t bytes) {
  const std::scoped_lock lock(mutex_.get());
  if (++object_count_ > retired_.capacity()) {
    retired_.reserve(2 * object_count_);  // so that retiring cannot fail
  }
  return {shared_from_this(), handle, bytes};
}

void Client::retire(Handle handle) noexcept {
  const std::scoped_lock lock(mutex_.get());
  retired_.push_back(handle);
}

void Client::release_retired(const Interruption& interruption) {
  for (std::unique_lock lock(mutex_.get()); !retired_.empty();) {
    const Handle handle = retired_.back();
    lock.unlock();
    expect_ok(exchange({Kind::release, std::array{bytes_of(handle)}}, interruption), "a release");
    lock.lock();
    retired_.erase(std::find(retired_.rbegin(), retired_.rend(), handle).base() - 1);
    --object_count_;
  }
}

Object Client::allocate(uint64_t bytes, const Interruption& interruption) {
  release_retired(interruption);  // first, so that the old and the new are never held together
  const device::Allocate request{bytes};
  Handle handle = 0;
  expect_ok(exchange({Kind::allocate, std::array{bytes_of(request)},
                      std::array{writable_bytes_of(handle)}},
                     interruption),
            fmt::format("a buffer of {} bytes", bytes));
  return adopt(handle, bytes);
}

std::optional<Mapping> Client::map(const Buffer& buffer, const Interruption& interruption) {
  const uint64_t start = buffer.offset() % device::kMapAlignment;
  const device::Map request{.offset = buffer.offset() - start,
                            .bytes = start + buffer.size(),
                            .writable = buffer.access() == Access::read_write ? 1U : 0U};
  Handle handle = 0;
  const device::Verdict verdict =
      exchange({Kind::map, std::array{bytes_of(request)}, std::array{writable_bytes_of(handle)},
                buffer.descriptor()},
               interruption);
  if (verdict.status == Status::unsupported) {
    return std::nullopt;
  }
  expect_ok(verdict, "a descriptor");
  return Mapping{adopt(handle, request.bytes), start};
}

void Client::write(const Object& buffer, uint64_t offset, std::span<const std::byte> bytes,
                   const Interruption& interruption) {
  for (size_t done = 0; done < bytes.size(); done += kMostBytesAtOnce) {
    const std::span part = bytes.subspan(done, std::min(kMostBytesAtOnce, bytes.size() - done));
    const device::Range range{buffer.handle(), offset + done, part.size()};
    expect_ok(exchange({Kind::write, std::array{bytes_of(range), part}}, interruption), "a write");
  }
}

void Client::read(const Object& buffer, std::span<std::byte> bytes,
                  const Interruption& interruption) {
  const device::Range range{buffer.handle(), 0, bytes.size()};
  expect_ok(exchange({Kind::read, std::array{bytes_of(range)}, std::array{bytes}}, interruption),
            "a read");
}

}  // namespace trivet::remote

// The device's answer to each request. It trusts none of them.
#include <limits>

#include "device/execution.h"
#include "device/objects.h"

namespace trivet::device {
namespace {

using Type = Object::Type;

constexpr Verdict kBadMessage{Status::bad_message};

// Each method that gives `ok` has replied.
class Server {
 public:
  explicit Server(Platform& platform) : platform_(platform), link_(platform), objects_(platform) {}

  bool serve() {
    while (link_.begin_request()) {
      const auto [status, refusal] = answer(static_cast<Kind>(link_.kind()));
      if (status != Status::ok) {
        link_.reply(status, bytes_of(refusal));
      }
    }
    return link_.state() == Link::State::closed;
  }

 private:
  Verdict answer(Kind kind) {
    if ((kind == Kind::hello) == (processor_.micro != nullptr)) {
      return kBadMessage;
    }
    switch (kind) {
      case Kind::hello:
        return with_whole(&Server::greet);
      case Kind::allocate:
        return with_whole(&Server::allocate);
      case Kind::map:
        return with_whole(&Server::map);
      case Kind::release:
        return with_whole(&Server::release);
      case Kind::read:
        return with_whole(&Server::read);
      case Kind::write:
        return with_start(&Server::write);
      case Kind::load:
        return with_start(&Server::load);
      case Kind::run:
        return with_start(&Server::run);
      case Kind::cancel:  // the run that it was for has replied
        link_.end_request();
        return {};
    }
    return kBadMessage;
  }

  template <class Request>
  Verdict with_whole(Verdict (Server::*method)(const Request&)) {
    Request request{};
    const bool whole = link_.read(writable_bytes_of(request)) && link_.end_request();
    return whole ? (this->*method)(request) : kBadMessage;
  }

  // For a method that reads the rest itself.
  template <class Request>
  Verdict with_start(Verdict (Server::*method)(const Request&)) {
    Request request{};
    return link_.read(writable_bytes_of(request)) ? (this->*method)(request) : kBadMessage;
  }

  Verdict reply(std::span<const std::byte> body = {}) {
    link_.reply(Status::ok, body);
    return {};
  }

  Verdict keep(Object object) {
    const Handle handle = objects_.add(object);
    return handle != 0 ? reply(bytes_of(handle)) : Verdict{Status::exhausted};
  }

  Verdict greet(const Hello& hello) {
    Welcome welcome{.catalogue = catalogue_fingerprint()};
    if (hello.version != welcome.version || hello.catalogue != welcome.catalogue) {
      return reply(bytes_of(welcome));
    }
    if (hello.threads == 0 || hello.threads > kMostThreads || hello.instruction_set.back() != 0) {
      return kBadMessage;
    }
    Processor processor;
    const Status status =
        platform_.start(hello.instruction_set, static_cast<int>(hello.threads), processor);
    if (status != Status::ok) {
      return {status};
    }
    processor_ = processor;
    welcome.instruction_set = processor.instruction_set;
    welcome.l2_bytes = processor.l2_bytes;
    welcome.scratch_bytes = processor.scratch_bytes;
    return reply(bytes_of(welcome));
  }

  Verdict allocate(const Allocate& request) {
    return keep({Type::buffer, device::allocate(platform_, request.bytes)});
  }

  Verdict map(const Map& request) {
    if (request.offset % kMapAlignment != 0 || request.bytes == 0 || request.writable > 1) {
      return kBadMessage;
    }
    const auto bytes = static_cast<size_t>(request.bytes);
    const bool fits = request.bytes <= std::numeric_limits<size_t>::max() / 2;
    std::byte* memory =
        fits ? platform_.map(request.offset, bytes, request.writable != 0) : nullptr;
    if (memory == nullptr) {
      return {Status::unsupported};
    }
    return keep({request.writable != 0 ? Type::buffer : Type::read_only_buffer, {memory, bytes}});
  }

  Verdict release(const Handle& handle) {
    return objects_.release(handle) ? reply() : Verdict{Status::bad_handle};
  }

  Status find(const Range& range, bool written, std::span<std::byte>& found) const {
    const auto [type, memory] = objects_.find(range.buffer);
    if (type != Type::buffer && (type != Type::read_only_buffer || written)) {
      return Status::bad_handle;
    }
    if (range.offset > memory.size() || range.bytes > memory.size() - range.offset) {
      return Status::bad_range;
    }
    found = memory.subspan(static_cast<size_t>(range.offset), static_cast<size_t>(range.bytes));
    return Status::ok;
  }

  Verdict read(const Range& range) {
    std::span<std::byte> bytes;
    const Status status = find(range, false, bytes);
    return status == Status::ok ? reply(bytes) : Verdict{status};
  }

  Verdict write(const Range& range) {
    std::span<std::byte> bytes;
    if (const Status status = find(range, true, bytes); status != Status::ok) {
      return {status};
    }
    const bool whole = link_.unread() == range.bytes && link_.read(bytes) && link_.end_request();
    return whole ? reply() : kBadMessage;
  }

  Verdict load(const Load& request) {
    if (request.slot_count > kMostSlots || request.command_count > kMostCommands) {
      return {Status::exhausted};
    }
    const std::span memory = device::allocate(platform_, CommandList::bytes_for(request));
    if (memory.empty()) {
      return {Status::exhausted};
    }
    __builtin_memcpy(memory.data(), &request, sizeof(request));
    const CommandList list(memory.data());
    const bool whole = link_.read(std::as_writable_bytes(list.slot_sizes)) &&
                       link_.read(std::as_writable_bytes(list.commands)) && link_.end_request();
    const Verdict verdict = whole ? list.check(processor_) : kBadMessage;
    if (verdict.status != Status::ok) {
      platform_.release(memory);
      return verdict;
    }
    return keep({Type::list, memory});
  }

  Verdict bind(const CommandList& list) const {
    for (size_t slot = 0; slot < list.bindings.size(); ++slot) {
      const auto [buffer, offset, passage] = list.bindings[slot];
      const bool written = list.needs[slot].written || passage == Passage::sent;
      std::span<std::byte> bytes;
      Status status = find({buffer, offset, list.slot_sizes[slot]}, written, bytes);
      if (status == Status::ok && offset % list.needs[slot].alignment != 0) {
        status = Status::bad_range;
      }
      if (status != Status::ok || passage > Passage::returned) {
        return {status != Status::ok ? status : Status::bad_message, {.item = slot}};
      }
      list.addresses[slot] = bytes.data();
    }
    return {};
  }

  // Calls `visit` with the bytes of each such slot, and counts them.
  template <class Visit>
  static uint64_t for_each_slot(const CommandList& list, Passage passage, const Visit& visit) {
    uint64_t bytes = 0;
    for (size_t slot = 0; slot < list.bindings.size(); ++slot) {
      if (list.bindings[slot].passage == passage) {
        visit(std::span(list.addresses[slot], static_cast<size_t>(list.slot_sizes[slot])));
        bytes += list.slot_sizes[slot];
      }
    }
    return bytes;
  }

  static uint64_t count_bytes(const CommandList& list, Passage passage) {
    return for_each_slot(list, passage, [](auto) {});
  }

  Verdict run(const Run& request) {
    const Object object = objects_.find(request.list);
    if (object.type != Type::list) {
      return {Status::bad_handle};
    }
    const CommandList list(object.memory.data());
    if (request.timed > 1 || !link_.read(std::as_writable_bytes(list.bindings))) {
      return kBadMessage;
    }
    if (const Verdict verdict = bind(list); verdict.status != Status::ok) {
      return verdict;
    }
    if (link_.unread() != count_bytes(list, Passage::sent)) {
      return kBadMessage;
    }
    for_each_slot(list, Passage::sent, [&](auto bytes) { link_.read(bytes); });
    return link_.end_request() ? run_bound(list, request.timed != 0) : kBadMessage;
  }

  Verdict run_bound(const CommandList& list, bool timed) {
    const uint64_t time_bytes = timed ? list.task_count() * sizeof(TaskTime) : 0;
    const auto times =
        time_bytes > 0 ? device::allocate(platform_, time_bytes) : std::span<std::byte>();
    if (times.size() != time_bytes) {
      return {Status::exhausted};
    }
    const Verdict verdict =
        execute(list, reinterpret_cast<TaskTime*>(times.data()), processor_, platform_, link_);
    if (verdict.status == Status::ok) {
      link_.begin_reply(Status::ok, count_bytes(list, Passage::returned) + time_bytes);
      for_each_slot(list, Passage::returned, [&](auto bytes) { link_.write(bytes); });
      link_.write(times);
      link_.end_reply();
    }
    if (!times.empty()) {
      platform_.release(times);
    }
    return verdict;
  }

  Platform& platform_;
  Link link_;
  Objects objects_;
  Processor processor_;  // without micro-kernels until the hello
};

}  // namespace

bool serve(Platform& platform) {
  return Server(platform).serve();
}

}  // namespace trivet::device

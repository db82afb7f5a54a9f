#include "backend/remote/remote_launch.h"

#include <algorithm>

#include "backend/remote/remote_resident.h"
#include "base/checked.h"
#include "device/checksum.h"

namespace trivet::remote {
namespace {

using device::bytes_of;
using device::Kind;
using device::Passage;
using device::Status;

using Port = Offload::Port;

constexpr size_t kFirstPort = 1;

bool contains(std::span<const std::byte> whole, std::span<const std::byte> part) {
  const uintptr_t offset =
      reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(whole.data());
  return offset < whole.size() && part.size() <= whole.size() - offset;
}

// Where the device has those bytes of the host's already, if it does.
std::optional<device::Binding> find_in_place(std::span<const std::byte> bytes, bool is_result,
                                             const Whereabouts& whereabouts,
                                             const RemoteDevice::Turn& turn) {
  for (Resident* resident : whereabouts.residents) {
    if (contains(resident->host, bytes)) {
      auto& own = static_cast<RemoteResident&>(*resident);  // no other device's nodes touch it
      const Object& buffer = is_result ? own.for_writing(turn) : own.for_reading(turn);
      return {{buffer.handle(), static_cast<uint64_t>(bytes.data() - resident->host.data())}};
    }
  }
  for (const Buffer* buffer : whereabouts.buffers) {
    if (contains({buffer->data(), buffer->size()}, bytes)) {
      const Buffer whole = buffer->whole();
      if (const Mapping* mapping = turn.import(whole)) {
        return {{mapping->object.handle(), mapping->start + (bytes.data() - whole.data())}};
      }
    }
  }
  return std::nullopt;
}

}  // namespace

RemoteLaunch::RemoteLaunch(RemoteDevice& device, Offload offload, cpu::Commands commands,
                           size_t partition)
    : device_(device),
      offload_(std::move(offload)),
      commands_(std::move(commands)),
      partition_(partition),
      weights_(device.weights().share(offload_.constants)) {
  int64_t end = 0;
  for (const Port& port : offload_.ports) {
    window_offsets_.push_back(end);
    end = checked_add(end, static_cast<int64_t>(round_up(port.bytes, kDeviceAlignment)));
  }
  window_offsets_.push_back(end);
}

void RemoteLaunch::place(const MemoryMap& memory) {
  for (Port& port : offload_.ports) {
    port.host = memory.resolve(port.host);
  }
}

void RemoteLaunch::load(const Turn& turn) {
  Client& client = turn.client();
  turn.counters().weight_bytes += upload(weights_, client, turn.interruption());

  std::vector<uint64_t> sizes = {offload_.arena_bytes};
  std::ranges::transform(offload_.ports, std::back_inserter(sizes), &Port::bytes);
  bindings_.assign(sizes.size(), {});
  std::vector<Location> places(sizes.size());  // for each of the commands' buffers
  for (uint32_t slot = 0; slot < places.size(); ++slot) {
    places[slot] = {slot};
  }
  std::vector<Location> constants;
  std::map<const Object*, uint32_t> slots;
  for (const std::shared_ptr<Weight>& weight : weights_) {
    const auto [entry, is_new] = slots.emplace(weight->buffer.get(), sizes.size());
    if (is_new) {
      sizes.push_back(weight->buffer->bytes());
      bindings_.push_back({weight->buffer->handle()});
    }
    constants.push_back({entry->second, static_cast<int64_t>(weight->offset)});
  }
  const auto after_operands = static_cast<ptrdiff_t>(kFirstPort + offload_.operand_count);
  places.insert(places.begin() + after_operands, constants.begin(), constants.end());

  std::vector commands(commands_.list().begin(), commands_.list().end());
  for (kernels::Command& command : commands) {
    for (Location& operand : command.operands) {
      operand = operand.present() ? places[operand.buffer] + operand.offset : Location{};
    }
  }

  const device::Load request{static_cast<uint32_t>(sizes.size()),
                             static_cast<uint32_t>(commands.size())};
  device::Handle handle = 0;
  const device::Verdict verdict = client.exchange(
      {Kind::load,
       std::array{bytes_of(request), as_bytes(std::span(sizes)), as_bytes(std::span(commands))},
       std::array{device::writable_bytes_of(handle)}},
      turn.interruption());
  if (const uint64_t command = verdict.refusal.item;
      (verdict.status == Status::bad_command || verdict.status == Status::bad_range) &&
      command < commands.size()) {
    fail(ErrorCode::unsupported, "it refuses the kernel {} of {}",
         kernels::kernel_name(commands[command]), commands_.source_of(command).describe());
  }
  client.expect_ok(verdict,
                   fmt::format("{} commands over {} buffers", commands.size(), sizes.size()));
  list_ = client.adopt(handle, 0);
}

void RemoteLaunch::bind_slots(const Turn& turn, const RunContext& context) {
  bindings_[MemoryMap::kArena] = {turn.arena(offload_.arena_bytes).handle()};
  const device::Handle window = turn.window(window_offsets_.back()).handle();
  std::byte* const shared = turn.shared_window();
  for (size_t i = 0; i < offload_.ports.size(); ++i) {
    const Port& port = offload_.ports[i];
    const std::span host(context.address(port.host), port.bytes);
    device::Binding& binding = bindings_[kFirstPort + i];
    if (const auto found = find_in_place(host, port.is_result, *context.whereabouts, turn)) {
      binding = *found;
      continue;
    }
    binding = {window, window_offsets_[i]};
    (port.is_result ? bytes_out_ : bytes_in_) += port.bytes;
    if (shared == nullptr && port.is_result) {
      binding.passage = Passage::returned;
      results_.push_back(host);
    } else if (shared == nullptr) {
      binding.passage = Passage::sent;
      request_.emplace_back(host);
    } else if (port.is_result) {
      copies_out_.push_back({host, shared + binding.offset});
    } else {
      std::ranges::copy(host, shared + binding.offset);
    }
  }
}

void RemoteLaunch::expect_success(const device::Verdict& verdict, const Turn& turn) const {
  const auto& [command, found, low, high] = verdict.refusal;
  if (verdict.status == Status::cancelled) {
    turn.interruption().check();
  }
  if (verdict.status == Status::fault && command < commands_.list().size()) {
    throw commands_.error_for(command, {true, found, low, high});
  }
  turn.client().expect_ok(verdict, "the run");
}

void RemoteLaunch::run(const RunContext& context) {
  const Turn turn(device_, *context.interruption);
  if (!list_.is_live()) {
    load(turn);
  }
  const bool is_timed = context.reporter != nullptr;
  const auto now = [&] {
    return is_timed ? Interval::Clock::now() : Interval::Clock::time_point();
  };
  Interval whole{now()};

  const device::Run request{list_.handle(), is_timed ? 1U : 0U};
  request_.assign({bytes_of(request), as_bytes(std::span(bindings_))});
  results_.clear();
  copies_out_.clear();
  bytes_in_ = bytes_out_ = 0;
  bind_slots(turn, context);
  if (is_timed) {
    times_.resize(commands_.task_count());
    results_.push_back(as_writable_bytes(std::span(times_)));
  }

  Interval exchange{now()};
  expect_success(turn.client().exchange({Kind::run, request_, results_}, turn.interruption()),
                 turn);
  exchange.end = now();
  for (const auto& [host, shared] : copies_out_) {
    std::copy_n(shared, host.size(), host.begin());
  }
  turn.counters().bytes_in += bytes_in_;
  turn.counters().bytes_out += bytes_out_;
  whole.end = now();
  if (is_timed) {
    report(*context.reporter, whole, exchange, turn);
  }
}

// The device has a clock of its own. Its work is taken to lie in the middle of the exchange.
void RemoteLaunch::report(const Reporter& reporter, const Interval& whole, const Interval& exchange,
                          const Turn& turn) const {
  using std::chrono::nanoseconds;
  const auto length = static_cast<uint64_t>(nanoseconds(exchange.end - exchange.start).count());
  uint64_t busy = 0;
  for (const auto& [thread, start, end] : times_) {
    if (std::cmp_greater_equal(thread, device_.threads()) || start > end) {
      turn.client().abandon("its reply is garbled: its times make no sense");
    }
    busy = std::max(busy, std::min(end, length));
  }
  const auto moment = [&](uint64_t time) {
    return exchange.start + nanoseconds(((length - busy) / 2) + std::min(time, busy));
  };
  std::vector<ObservedTask> tasks;
  tasks.reserve(times_.size());
  for (const auto& [thread, start, end] : times_) {
    tasks.push_back({static_cast<int>(thread), {moment(start), moment(end)}});
  }

  reporter.report_transfer(*offload_.first, device_.name(), kTransferIn, bytes_in_,
                           {whole.start, moment(0)});
  commands_.report(reporter, {.backend = device_.name(), .remote = true}, tasks);
  reporter.report_transfer(*offload_.last, device_.name(), kTransferOut, bytes_out_,
                           {moment(busy), whole.end});
}

Fence RemoteLaunch::submit(const RunContext& context) {
  try {
    with_context([&] { return offload_.describe(device_.name(), partition_); },
                 [&] { run(context); });
  } catch (const Error&) {
    return Fence(std::current_exception());
  }
  return {};
}

}  // namespace trivet::remote

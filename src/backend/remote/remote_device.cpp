#include "backend/remote/remote_device.h"

#include <algorithm>

#include "backend/remote/remote_resident.h"
#include "base/error.h"

namespace trivet::remote {

RemoteDevice::RemoteDevice(const char* name, Route route, InstructionSet instruction_set,
                           int threads)
    : name_(name), route_(std::move(route)), target_{instruction_set}, threads_(threads) {
  start({});
  target_ = client_->target();
}

RemoteDevice::~RemoteDevice() {
  client_->close();
}

void RemoteDevice::start(const Interruption& interruption) {
  client_ = std::make_shared<Client>(route_.command, target_.instruction_set, threads_,
                                     interruption, counters_);
  imports_.clear();
}

bool RemoteDevice::is_running() {
  if (client_->is_inherited()) {
    client_->close();
  }
  return client_->is_open();
}

std::unique_ptr<Resident> RemoteDevice::make_resident() {
  return std::make_unique<RemoteResident>(*this);
}

void RemoteDevice::release_memory() {
  const std::scoped_lock lock(mutex_.get());
  arena_ = {};
  window_ = {};
  shared_window_.reset();
  imports_.clear();
  if (is_running()) {
    with_context([&] { return fmt::format("device '{}'", name_); },
                 [&] { client_->release_retired({}); });
  }
}

DeviceStatistics RemoteDevice::statistics() const {
  const Counters& counted = *counters_;
  return {counted.starts,       counted.losses,   counted.requests,
          counted.weight_bytes, counted.bytes_in, counted.bytes_out};
}

RemoteDevice::Turn::Turn(RemoteDevice& device, const Interruption& interruption)
    : device_(device), interruption_(interruption), lock_(interruption.lock(device.mutex_.get())) {
  if (!device.is_running()) {
    interruption.check();
    with_context([] { return "it cannot start again"; }, [&] { device.start(interruption); });
  }
  std::erase_if(device.imports_, [](const Import& import) { return import.owner.expired(); });
  client().release_retired(interruption);
}

const Object& RemoteDevice::Turn::arena(uint64_t bytes) const {
  Object& arena = device_.arena_;
  if (!arena.is_live() || arena.bytes() < bytes) {
    arena = {};
    arena = client().allocate(bytes, interruption_);
  }
  return arena;
}

const Object& RemoteDevice::Turn::window(uint64_t bytes) const {
  Object& window = device_.window_;
  if (window.is_live() && window.bytes() >= bytes) {
    return window;
  }
  window = {};
  if (device_.route_.shares_memory) {
    // Never the old memory, which a process that was lost, or a fork's parent, may still write.
    device_.shared_window_.reset();
    const Buffer& memory =
        device_.shared_window_.emplace(Buffer::shared(std::max<uint64_t>(bytes, 1)));
    std::optional<Mapping> mapping = client().map(memory, interruption_);
    if (!mapping) {
      fail(ErrorCode::limit, "it cannot map {} bytes of shared memory", bytes);
    }
    window = std::move(mapping->object);
  } else {
    window = client().allocate(bytes, interruption_);
  }
  return window;
}

std::byte* RemoteDevice::Turn::shared_window() const {
  return device_.shared_window_ ? device_.shared_window_->data() : nullptr;
}

const Mapping* RemoteDevice::Turn::import(const Buffer& buffer) const {
  if (!device_.route_.shares_memory) {
    return nullptr;
  }
  std::vector<Import>& imports = device_.imports_;
  auto found = std::ranges::find(imports, buffer.owner(),
                                 [](const Import& import) { return import.owner.lock(); });
  if (found == imports.end()) {
    found = imports.insert(found, {buffer.owner(), client().map(buffer, interruption_)});
  }
  const std::optional<Mapping>& mapping = found->mapping;
  return mapping ? &*mapping : nullptr;
}

}  // namespace trivet::remote

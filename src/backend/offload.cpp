#include "backend/offload.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace trivet {
namespace {

// It borrows the plan's values, and for the while gives them locations on the device.
class Lowering {
 public:
  Lowering(std::span<const Instruction* const> instructions, Binding& host, int threads)
      : host_(host), device_{.values = std::move(host.values), .threads = threads} {
    std::ranges::remove_copy(instructions, std::back_inserter(needed_), nullptr);
    offload_.first = needed_.front();
    offload_.last = needed_.back();
  }

  void take_operands() {
    for (const Instruction* instruction : needed_) {
      for (const ValueId id : instruction->inputs) {
        if (id != kAbsentValue) {
          take_operand(id);
        }
      }
      for (const ValueId id : instruction->outputs) {
        host_locations_[id] = {};
      }
    }
    offload_.operand_count = offload_.ports.size();
  }

  void lower(const DeviceLowering& backend) {
    backend.lower(device_);
    for_each_export([&](const Instruction& instruction, size_t i, const BoundValue& value) {
      const Location port = device_.memory.add_buffer();
      if (!device_.memory.move_to(value.location, value.bytes(), port)) {
        backend.copy_out(device_, instruction, value, port);
      }
      exports_.emplace_back(&instruction, i);
    });
    offload_.arena_bytes = device_.memory.lay_out().bytes;
    offload_.memory = std::move(device_.memory);
    offload_.constants = std::move(device_.held);
  }

  Offload give_back() && {
    host_.values = std::move(device_.values);
    for (const auto& [id, location] : host_locations_) {
      host_.values[id].location = location;
    }
    for (const auto& [instruction, i] : exports_) {
      Site site(host_, *instruction);
      offload_.ports.push_back(
          {site.output(i), static_cast<uint64_t>(site.result(i).bytes()), true});
    }
    return std::move(offload_);
  }

 private:
  // What bind knows goes with the weights, unless a run supplies it.
  void take_operand(ValueId id) {
    BoundValue& value = device_.values[id];
    if (!host_locations_.emplace(id, value.location).second || !value.location.present()) {
      return;
    }
    if (value.known != nullptr && host_.memory.buffers()[value.location.buffer] != nullptr) {
      value.location = {};
    } else {
      offload_.ports.push_back({value.location, static_cast<uint64_t>(value.bytes())});
      value.location = device_.memory.add_buffer();
    }
  }

  template <class Visit>
  void for_each_export(const Visit& visit) {
    for (const Instruction* instruction : needed_) {
      for (size_t i = 0; i < instruction->outputs.size(); ++i) {
        const BoundValue& value = device_.values[instruction->outputs[i]];
        if (value.last_read > offload_.last->step) {
          visit(*instruction, i, value);
        }
      }
    }
  }

  Binding& host_;
  Binding device_;
  std::vector<const Instruction*> needed_;
  std::map<ValueId, Location> host_locations_;  // of the values that the partition touches
  std::vector<std::pair<const Instruction*, size_t>> exports_;
  Offload offload_;
};

}  // namespace

std::string Offload::describe(std::string_view device, size_t partition) const {
  const std::string nodes = first == last
                                ? first->describe()
                                : fmt::format("nodes '{}' to '{}'", first->name, last->name);
  return fmt::format("device '{}', partition {} ({})", device, partition, nodes);
}

Offload lower_for_device(std::span<const Instruction* const> instructions, Binding& binding,
                         const DeviceLowering& lowering) {
  Lowering work(instructions, binding, lowering.threads);
  work.take_operands();
  work.lower(lowering);
  return std::move(work).give_back();
}

}  // namespace trivet

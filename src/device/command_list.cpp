#include "device/command_list.h"

#include "kernels/barriers.h"
#include "kernels/validation.h"

namespace trivet::device {

// Over no memory, it only counts what that takes.
CommandList::CommandList(const Load& load, std::byte* memory) {
  const auto take = [&]<class T>(std::span<T>& part, size_t count) {
    if (memory != nullptr) {
      part = {reinterpret_cast<T*>(memory + bytes_), count};
    }
    bytes_ += round_up(count * sizeof(T), sizeof(uint64_t));
  };
  take(slot_sizes, load.slot_count);
  take(commands, load.command_count);
  take(jobs, load.command_count);
  take(first_tasks, load.command_count + 1);
  take(needs, load.slot_count);
  take(bindings, load.slot_count);
  take(addresses, load.slot_count);
}

CommandList::CommandList(std::byte* memory)
    : CommandList(*reinterpret_cast<const Load*>(memory), memory) {}

uint64_t CommandList::bytes_for(const Load& load) {
  return CommandList(load, nullptr).bytes_;
}

Status CommandList::check(const kernels::Command& command, const Processor& processor) const {
  if (!kernels::is_valid(command, *processor.micro)) {
    return Status::bad_command;
  }
  const kernels::Footprint footprint = kernels::footprint(command);
  if (footprint.scratch_floats > processor.scratch_bytes / int64_t{sizeof(float)}) {
    return Status::bad_range;
  }
  for (size_t i = 0; i < kernels::kMaxOperands; ++i) {
    const kernels::Location operand = command.operands[i];
    if (!operand.present()) {
      continue;
    }
    const kernels::Access access = footprint.operands[i];
    const auto offset = static_cast<uint64_t>(operand.offset);
    if (operand.buffer >= slot_sizes.size() || operand.offset < 0 || access.bytes < 0 ||
        offset + access.bytes > slot_sizes[operand.buffer] || offset % access.alignment != 0) {
      return Status::bad_range;
    }
    Needs& need = needs[operand.buffer];
    need = {need.written || access.written, greater(need.alignment, access.alignment)};
  }
  return Status::ok;
}

Verdict CommandList::check(const Processor& processor) const {
  for (Needs& need : needs) {
    need = {};
  }
  for (size_t i = 0; i < commands.size(); ++i) {
    if (const Status status = check(commands[i], processor); status != Status::ok) {
      return {status, {.item = i}};
    }
    first_tasks[i + 1] = first_tasks[i] + commands[i].tasks;
  }
  kernels::place_barriers(commands, jobs);
  return {};
}

}  // namespace trivet::device

// A list of commands that the server has checked, with all that its runs need, in one allocation.
#pragma once

#include "device/platform.h"

namespace trivet::device {

// What the commands ask of the memory that a run binds to a slot.
struct Needs {
  bool written = false;
  uint8_t alignment = 1;
};

// A view of that memory, which starts with the Load.
class CommandList {
 public:
  static uint64_t bytes_for(const Load& load);

  explicit CommandList(std::byte* memory);

  // Once the sizes and the commands are in place. If they pass, no run can leave its slots.
  Verdict check(const Processor& processor) const;

  uint64_t task_count() const { return first_tasks.back(); }

  std::span<uint64_t> slot_sizes;
  std::span<kernels::Command> commands;
  std::span<Job> jobs;
  std::span<uint64_t> first_tasks;  // how many come before each command, and then all
  std::span<Needs> needs;
  // Of the run in hand.
  std::span<Binding> bindings;
  std::span<std::byte*> addresses;

 private:
  CommandList(const Load& load, std::byte* memory);

  Status check(const kernels::Command& command, const Processor& processor) const;

  size_t bytes_ = sizeof(Load);
};

}  // namespace trivet::device

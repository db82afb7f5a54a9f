// The commands that a partition was lowered to, and the nodes that they were made for. They run in
// this process, or on a device.
#pragma once

#include <vector>

#include "backend/reporter.h"
#include "kernels/command.h"
#include "trivet/error.h"

namespace trivet::cpu {

class Commands {
 public:
  void add(const kernels::Command& command, CommandSource source);

  // Once the arena has been laid out.
  void resolve(const MemoryMap& memory);

  std::span<const kernels::Command> list() const { return list_; }
  const Instruction& source_of(size_t command) const { return *sources_[command].instruction; }
  size_t task_count() const;

  Error error_for(size_t command, const kernels::Fault& fault) const;

  // `where` has the backend. `tasks` are those of each command in turn.
  void report(const Reporter& reporter, ObservedCommand where,
              std::span<const ObservedTask> tasks) const;

 private:
  std::vector<kernels::Command> list_;
  std::vector<CommandSource> sources_;
};

}  // namespace trivet::cpu

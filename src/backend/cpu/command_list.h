// A bound partition of the `cpu` backend: commands, the barriers between them, and running them.
#pragma once

#include <vector>

#include "backend/backend.h"
#include "backend/reporter.h"
#include "kernels/command.h"

namespace trivet::cpu {

class CommandList final : public Launch {
 public:
  explicit CommandList(const kernels::MicroKernels& micro) : micro_(micro) {}

  void add(const kernels::Command& command, CommandSource source);

  void place(const MemoryMap& memory) override;
  int64_t scratch_bytes() const override { return scratch_bytes_; }
  Fence submit(const RunContext& context) override;

 private:
  void run_and_report(Work& work, const RunContext& context) const;

  const kernels::MicroKernels& micro_;
  std::vector<kernels::Command> commands_;
  std::vector<CommandSource> sources_;
  std::vector<Job> jobs_;
  int64_t scratch_bytes_ = 0;
};

}  // namespace trivet::cpu

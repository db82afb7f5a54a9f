// A bound partition of the `cpu` backend: runs its commands on the executor's threads.
#pragma once

#include <vector>

#include "backend/backend.h"
#include "backend/cpu/commands.h"

namespace trivet::cpu {

class CommandList final : public Launch {
 public:
  CommandList(const kernels::MicroKernels& micro, Commands commands);

  void place(const MemoryMap& memory) override;
  int64_t scratch_bytes() const override { return scratch_bytes_; }
  Fence submit(const RunContext& context) override;

 private:
  const kernels::MicroKernels& micro_;
  Commands commands_;
  std::vector<Job> jobs_;
  int64_t scratch_bytes_ = 0;
};

}  // namespace trivet::cpu

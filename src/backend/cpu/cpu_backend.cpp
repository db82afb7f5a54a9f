// The `cpu` backend: the kernels, in this process.
#include <fmt/core.h>

#include "backend/cpu/command_list.h"
#include "backend/cpu/packed_nodes.h"
#include "base/processor.h"

namespace trivet {
namespace {

class CpuPartition final : public Partition {
 public:
  CpuPartition(std::span<const Node> nodes, const Target& target, std::span<const Form> saved)
      : target_(target), nodes_(nodes, target, saved) {}

  PackedOperand packed(size_t node) const override { return nodes_.packed(node); }

  std::unique_ptr<Launch> bind(std::span<const Instruction* const> instructions,
                               Binding& binding) const override {
    const kernels::MicroKernels& micro = micro_kernels(target_.instruction_set);
    return std::make_unique<cpu::CommandList>(micro, nodes_.lower(instructions, binding, target_));
  }

 private:
  Target target_;
  cpu::PackedNodes nodes_;
};

class CpuBackend final : public Backend {
 public:
  const char* name() const override { return "cpu"; }

  std::string describe(const std::vector<std::string>& /*command*/) const override {
    return fmt::format("{}, in this process; cores: {}", name_of(host_target().instruction_set),
                       usable_cores());
  }

  std::string decline(Node node) const override { return cpu::find_obstacle(node); }

  std::unique_ptr<Partition> compile(std::span<const Node> nodes, const Target& target,
                                     std::span<const Form> saved) const override {
    return std::make_unique<CpuPartition>(nodes, target, saved);
  }
};

}  // namespace

const Backend& cpu_backend() {
  static const CpuBackend backend;
  return backend;
}

}  // namespace trivet

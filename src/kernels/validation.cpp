#include "kernels/validation.h"

#include "kernels/validation/checks.h"

namespace trivet::kernels {
namespace {

template <class Kernel>
bool holds_valid(const Command& command, const Abilities& abilities) {
  const auto& kernel = kernel_of<Kernel>(command);
  return validation::check(kernel, {command, abilities}) && kernel.tasks() == command.tasks;
}

template <class... Kernels>
constexpr auto checks(KernelList<Kernels...> /*list*/) {
  return std::array{holds_valid<Kernels>...};
}

constexpr auto kChecks = checks(Catalogue{});

}  // namespace

bool is_valid(const Command& command, const MicroKernels& micro) {
  for (const Location& operand : command.operands) {
    if (operand.present() && !validation::fits(operand.offset)) {
      return false;
    }
  }
  return command.kernel < kChecks.size() && kChecks[command.kernel](command, micro.abilities);
}

}  // namespace trivet::kernels

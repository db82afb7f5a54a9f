#include "kernels/command.h"

#include "kernels/catalogue.h"

namespace trivet::kernels {
namespace {

struct Entry {
  Footprint (*footprint)(const Command&);
  Fault (*run)(const Command&, const Task&);
};

// GCC and Clang both end this function's signature with "Kernel = trivet::kernels::MatMul]".
template <class Kernel>
constexpr auto name_in_signature() {
  const char* first = __PRETTY_FUNCTION__;
  for (const char* next = first; *next != '\0'; ++next) {
    first = *next == ':' ? next + 1 : first;
  }
  std::array<char, 32> name = {};
  for (size_t i = 0; first[i] != ']'; ++i) {
    name[i] = first[i];
  }
  return name;
}

template <class Kernel>
constexpr auto kName = name_in_signature<Kernel>();

template <class... Kernels>
constexpr auto entries(KernelList<Kernels...> /*list*/) {
  return std::array{Entry{
      .footprint = [](const Command& command) { return kernel_of<Kernels>(command).footprint(); },
      .run = [](const Command& command,
                const Task& task) { return kernel_of<Kernels>(command).run(task); }}...};
}

template <class... Kernels>
constexpr auto infos(KernelList<Kernels...> /*list*/) {
  return std::array{KernelInfo{kName<Kernels>.data(), sizeof(Kernels)}...};
}

constexpr auto kEntries = entries(Catalogue{});
constexpr auto kInfos = infos(Catalogue{});

}  // namespace

std::span<const KernelInfo> kernel_infos() {
  return kInfos;
}

const char* kernel_name(const Command& command) {
  return kInfos[command.kernel].name;
}

Footprint footprint(const Command& command) {
  return kEntries[command.kernel].footprint(command);
}

Fault run_task(const Command& command, uint32_t task, const Environment& environment) {
  Task resolved{.index = task,
                .scratch = environment.scratch,
                .micro = environment.micro,
                .watch = environment.watch};
  for (size_t i = 0; i < kMaxOperands; ++i) {
    if (const Location& operand = command.operands[i]; operand.present()) {
      resolved.operands[i] = environment.buffers[operand.buffer] + operand.offset;
    }
  }
  return kEntries[command.kernel].run(command, resolved);
}

}  // namespace trivet::kernels

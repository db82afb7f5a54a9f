// A command: one kernel with its parameters and operands, as plain bytes with no pointer in them,
// so that a list of commands can be stored, checked, or run in another address space.
#pragma once

#include <span>

#include "kernels/kernel.h"

namespace trivet::kernels {

// A place in one of the buffers that a run is given.
struct Location {
  static constexpr uint32_t kAbsent = 0xffffffff;

  uint32_t buffer = kAbsent;
  int64_t offset = 0;

  constexpr bool present() const { return buffer != kAbsent; }
  constexpr Location operator+(int64_t bytes) const { return {buffer, offset + bytes}; }
  bool operator==(const Location&) const = default;
};

using Locations = std::array<Location, kMaxOperands>;

struct Command {
  uint32_t kernel = 0;  // its place in the catalogue
  uint32_t tasks = 0;
  Locations operands = {};
  alignas(8) std::array<std::byte, 496> parameters = {};
};

// What a thread brings to a command.
struct Environment {
  std::span<std::byte* const> buffers;
  float* scratch = nullptr;
  const MicroKernels* micro = nullptr;
  Watch* watch = nullptr;
};

// Each kernel's name and the size of its parameters, in the order of their ids.
struct KernelInfo {
  const char* name;
  uint32_t bytes;
};
std::span<const KernelInfo> kernel_infos();

// That of the kernel's struct, such as "MatMul".
const char* kernel_name(const Command& command);

Footprint footprint(const Command& command);

Fault run_task(const Command& command, uint32_t task, const Environment& environment);

}  // namespace trivet::kernels

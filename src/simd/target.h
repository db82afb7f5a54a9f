// The processor that a Program is prepared for. Layouts and tile sizes are portable functions of a
// Target; only the micro-kernels' bodies belong to one architecture.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/micro_kernels.h"

namespace trivet {

// On one architecture, a later set is the better.
enum class InstructionSet : uint8_t {
  plain,
  neon,
  neondot,
  neoni8mm,  // and bf16, as Armv8.6 has both
  avx2,
  avxvnni,
  avx512,
  avx512vnni,
  avx512bf16,  // and VNNI
  hvx,         // the Hexagon DSP's, which is no host's
};

struct InstructionTraits {
  const char* name;
  // Tiles of kTileRows rows and this width take three quarters of the registers.
  kernels::PanelLayout panels;
  // The most that one step of an integer product takes, whatever the weights.
  kernels::Factors factors;
  bool bf16 = false;
};

inline constexpr auto kInstructionTraits = [] {
  using enum kernels::Factors;
  return std::to_array<InstructionTraits>({
      {"plain", {4, 16}, pair},
      {"neon", {4, 16}, pair},
      {"neondot", {4, 16}, signed_quad},
      {"neoni8mm", {4, 16}, octet, true},
      {"avx2", {8, 16}, pair},
      {"avxvnni", {8, 16}, quad},
      {"avx512", {16, 64}, pair},
      {"avx512vnni", {16, 64}, quad},
      {"avx512bf16", {16, 64}, quad, true},
      {"hvx", {32, 64}, quad},
  });
}();

inline constexpr auto kHostInstructionTraits =
    std::span(kInstructionTraits).first<static_cast<size_t>(InstructionSet::hvx)>();

constexpr const InstructionTraits& traits_of(InstructionSet instruction_set) {
  return kInstructionTraits[static_cast<size_t>(instruction_set)];
}

constexpr const char* name_of(InstructionSet instruction_set) {
  return traits_of(instruction_set).name;
}

// Those with quads, which here means exact ones.
constexpr bool has_vnni(InstructionSet instruction_set) {
  return traits_of(instruction_set).factors == kernels::Factors::quad;
}

struct Target {
  InstructionSet instruction_set = InstructionSet::plain;
  int64_t l2_bytes = int64_t{256} << 10;  // one core's share
  // What a thread has for a kernel's scratch. A device's is fixed.
  int64_t scratch_bytes = std::numeric_limits<int64_t>::max();
  bool relaxed = false;  // products may round their factors

  // HVX has none, and scalar ones are slow.
  bool has_float_vectors() const { return instruction_set != InstructionSet::hvx; }

  kernels::PanelLayout panels() const { return traits_of(instruction_set).panels; }

  // For a product that may be relaxed, and whose rows are runs of so many elements. Short runs
  // cost more to round than they save.
  kernels::PanelLayout relaxed_panels(int64_t run) const {
    constexpr int64_t kShortestRun = 16;
    kernels::PanelLayout layout = panels();
    layout.bf16 = relaxed && traits_of(instruction_set).bf16 && run >= kShortestRun;
    return layout;
  }

  kernels::Factors factors() const { return traits_of(instruction_set).factors; }

  // Whether it also takes quads whose weights keep to kernels::kMostInAPair.
  bool takes_bounded_quads() const {
    return instruction_set == InstructionSet::avx2 || instruction_set == InstructionSet::avx512;
  }

  // What a depthwise convolution's lanes hold, for weights that fit a byte.
  kernels::Factors lane_factors() const {
    using enum kernels::Factors;
    return factors() == pair ? words : (factors() == octet ? quad : factors());
  }
};

// Those that this build has and this processor runs, the best last.
std::vector<InstructionSet> available_instruction_sets();

std::optional<InstructionSet> find_instruction_set(std::string_view name);

// Throws, naming the `setting` that gave the name and listing the sets, if no host has it.
InstructionSet parse_instruction_set(std::string_view name, const char* setting);

// Whether it is available, and no later than the variable TRIVET_ISA.
bool is_usable(InstructionSet instruction_set);

// This machine, with the best instruction set that is usable.
Target host_target();

// Throws unless the set is available.
const kernels::MicroKernels& micro_kernels(InstructionSet instruction_set);

}  // namespace trivet

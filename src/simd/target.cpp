#include "simd/target.h"

#include <cpuinfo.h>
#include <fmt/format.h>
#include <hwy/detect_compiler_arch.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "base/error.h"
#include "simd/highway/tables.h"

namespace trivet {
namespace {

struct Implementation {
  InstructionSet instruction_set;
  kernels::MicroKernels table;
};

#if HWY_ARCH_X86
// cpuinfo knows no AVX-VNNI, so the compiler is asked.
void add_tuned(std::vector<Implementation>& found) {
  using enum InstructionSet;
  const bool level3 = __builtin_cpu_supports("x86-64-v3");
  const bool level4 = __builtin_cpu_supports("x86-64-v4");
  const auto add = [&](InstructionSet set, bool extended, bool base, auto table) {
    if (base && (extended || simd::kEmulatesExtensions)) {
      found.push_back({set, table(set)});
    }
  };
  const bool vnni = __builtin_cpu_supports("avx512vnni");
  add(avx2, true, level3, simd::N_AVX2::table);
  add(avxvnni, __builtin_cpu_supports("avxvnni"), level3, simd::N_AVX2::table);
  add(avx512, true, level4, simd::N_AVX3::table);
  add(avx512vnni, vnni, level4, simd::N_AVX3::table);
  add(avx512bf16, vnni && __builtin_cpu_supports("avx512bf16"), level4, simd::N_AVX3::table);
}
#else
// The kernel's word counts: cpuinfo guesses from the processor's model, and knows no i8mm.
void add_tuned(std::vector<Implementation>& found) {
  const auto add = [&](InstructionSet set) { found.push_back({set, simd::N_NEON::table(set)}); };
  add(InstructionSet::neon);
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) {
    add(InstructionSet::neondot);
    if (const auto more = getauxval(AT_HWCAP2);
        (more & HWCAP2_I8MM) != 0 && (more & HWCAP2_BF16) != 0) {
      add(InstructionSet::neoni8mm);
    }
  }
}
#endif

const std::vector<Implementation>& implementations() {
  static const std::vector<Implementation> found = [] {
    std::vector<Implementation> result = {{InstructionSet::plain, kernels::plain_micro_kernels()}};
    add_tuned(result);
    return result;
  }();
  return found;
}

constexpr auto kNames = kHostInstructionTraits | std::views::transform(&InstructionTraits::name);

InstructionSet highest_allowed() {
  const char* cap = std::getenv("TRIVET_ISA");
  if (cap == nullptr || *cap == '\0') {
    return static_cast<InstructionSet>(kHostInstructionTraits.size() - 1);
  }
  return parse_instruction_set(cap, "TRIVET_ISA");
}

}  // namespace

std::vector<InstructionSet> available_instruction_sets() {
  std::vector<InstructionSet> sets;
  for (const Implementation& implementation : implementations()) {
    sets.push_back(implementation.instruction_set);
  }
  return sets;
}

std::optional<InstructionSet> find_instruction_set(std::string_view name) {
  const auto* found = std::ranges::find(kInstructionTraits, name, &InstructionTraits::name);
  if (found == kInstructionTraits.end()) {
    return std::nullopt;
  }
  return static_cast<InstructionSet>(found - kInstructionTraits.begin());
}

InstructionSet parse_instruction_set(std::string_view name, const char* setting) {
  const std::optional<InstructionSet> found = find_instruction_set(name);
  if (!found || found == InstructionSet::hvx) {
    fail(ErrorCode::bad_argument, "{} is '{}', but must be one of: {}", setting, name,
         fmt::join(kNames, ", "));
  }
  return *found;
}

bool is_usable(InstructionSet instruction_set) {
  return instruction_set <= highest_allowed() &&
         std::ranges::count(available_instruction_sets(), instruction_set) > 0;
}

Target host_target() {
  Target target;
  for (const InstructionSet instruction_set : available_instruction_sets()) {
    target.instruction_set = is_usable(instruction_set) ? instruction_set : target.instruction_set;
  }
  if (cpuinfo_initialize() && cpuinfo_get_l2_caches_count() > 0) {
    const uint32_t cores_sharing = cpuinfo_get_cores_count() / cpuinfo_get_l2_caches_count();
    target.l2_bytes = cpuinfo_get_l2_cache(0)->size / std::max(cores_sharing, 1U);
  }
  return target;
}

const kernels::MicroKernels& micro_kernels(InstructionSet instruction_set) {
  const auto found =
      std::ranges::find(implementations(), instruction_set, &Implementation::instruction_set);
  if (found == implementations().end()) {
    fail(ErrorCode::unsupported,
         "the program is for {}, which this processor does not run; it would run here if it were "
         "saved and loaded",
         name_of(instruction_set));
  }
  return found->table;
}

}  // namespace trivet

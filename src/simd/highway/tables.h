// The Highway micro-kernels. Each source file here is compiled once for every width of vector, into
// that pass's namespace, and fills in its part of the table. What Highway lacks is in ../x86 and
// ../arm, in assembly, so that an extension such as VNNI needs no pass of its own.
#pragma once

#include <hwy/detect_compiler_arch.h>

#include "simd/target.h"

namespace trivet::simd {

inline kernels::Abilities abilities_of(InstructionSet set) {
  using enum kernels::Factors;
  const Target target{set};
  const kernels::PanelLayout panels = target.panels();
  return {.panels = {panels.lanes, panels.width, traits_of(set).bf16},
          .products = {words, target.factors(), target.takes_bounded_quads() ? quad : words},
          .depthwise = {words, target.lane_factors()}};
}

}  // namespace trivet::simd

#define TRIVET_DECLARE_TABLE(pass)                                                     \
  namespace trivet::simd::pass {                                                       \
  void add_products(kernels::MicroKernels& table, InstructionSet set);                 \
  void add_depthwise(kernels::MicroKernels& table);                                    \
  void add_sliding_depthwise(kernels::MicroKernels& table);                            \
  void add_winograd(kernels::MicroKernels& table);                                     \
  void add_elementwise(kernels::MicroKernels& table);                                  \
  void add_movement(kernels::MicroKernels& table);                                     \
  void add_resampling(kernels::MicroKernels& table);                                   \
  void add_reductions(kernels::MicroKernels& table);                                   \
  void add_integer_products(kernels::IntegerMicroKernels& table, InstructionSet set);  \
  void add_integer_staging(kernels::IntegerMicroKernels& table);                       \
  void add_integer_winograd(kernels::IntegerMicroKernels& table);                      \
  void add_integer_depthwise(kernels::IntegerMicroKernels& table, InstructionSet set); \
  void add_integer_elementwise(kernels::IntegerMicroKernels& table);                   \
  void add_block_products(kernels::BlockMicroKernels& table, InstructionSet set);      \
  void add_block_floats(kernels::BlockMicroKernels& table);                            \
  void deliver(kernels::RowsOf<const int32_t> sums, kernels::Extent extent,            \
               const kernels::Destination& destination);                               \
  inline kernels::MicroKernels table(InstructionSet set) {                             \
    kernels::MicroKernels result = kernels::plain_micro_kernels();                     \
    add_products(result, set);                                                         \
    add_depthwise(result);                                                             \
    add_sliding_depthwise(result);                                                     \
    add_winograd(result);                                                              \
    add_elementwise(result);                                                           \
    add_movement(result);                                                              \
    add_resampling(result);                                                            \
    add_reductions(result);                                                            \
    add_integer_products(result.integer, set);                                         \
    add_integer_staging(result.integer);                                               \
    add_integer_winograd(result.integer);                                              \
    add_integer_depthwise(result.integer, set);                                        \
    add_integer_elementwise(result.integer);                                           \
    add_block_products(result.blocks, set);                                            \
    add_block_floats(result.blocks);                                                   \
    result.abilities = abilities_of(set);                                              \
    return result;                                                                     \
  }                                                                                    \
  }

TRIVET_DECLARE_TABLE(N_AVX2)
TRIVET_DECLARE_TABLE(N_AVX3)
TRIVET_DECLARE_TABLE(N_NEON)

#undef TRIVET_DECLARE_TABLE

namespace trivet::simd {

// For tests: VNNI and bf16 are spelled out in older instructions, and count as present.
#ifdef TRIVET_EMULATE_EXTENSIONS
inline constexpr bool kEmulatesExtensions = true;
#else
inline constexpr bool kEmulatesExtensions = false;
#endif

}  // namespace trivet::simd

// Highway also makes a pass for the compiler's baseline, which the plain loops serve instead.
#define TRIVET_X86_PASS (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3)
#define TRIVET_ARM_PASS (HWY_TARGET == HWY_NEON)
#define TRIVET_TUNED_PASS (TRIVET_X86_PASS || TRIVET_ARM_PASS)

// For lambdas and loops whose vectors must stay in registers.
#define TRIVET_INLINED __attribute__((always_inline)) HWY_ATTR
#define TRIVET_UNROLLED _Pragma("GCC unroll 32")

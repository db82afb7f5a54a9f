// Sums of products of unsigned codes with signed bytes, on NEON. x86/code_dot-inl.h has the same
// names, and their contracts. Like Highway's own, this header is read once in every pass.
#if defined(TRIVET_ARM_CODE_DOT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRIVET_ARM_CODE_DOT_INL_H
#undef TRIVET_ARM_CODE_DOT_INL_H
#else
#define TRIVET_ARM_CODE_DOT_INL_H
#endif

#include "simd/arm/instructions-inl.h"

#if TRIVET_ARM_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {

template <bool kExtended>
struct SignedDot {
  static constexpr bool kIsOneInstruction = kExtended;

  static HWY_INLINE Ints begin(int32_t start) { return hn::Set(kInts, start); }
  static HWY_INLINE Ints end(Ints sums, int32_t /*start*/) { return sums; }

  static HWY_INLINE Ints add(Ints sums, Ints codes, Ints data) {
    if constexpr (kExtended) {
      return Dot<Factors::signed_quad>::add(sums, codes, data);
    }
    // The data are never -128, so a pair of products fits 16 bits.
    const int8x16_t a = vreinterpretq_s8_s32(codes.raw);
    const int8x16_t b = vreinterpretq_s8_s32(data.raw);
    return Ints(vpadalq_s16(
        sums.raw, vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b))));
  }
};

template <bool kExtended, int kBits>
struct CodeDot : SignedDot<kExtended> {
  using Steps = SignedDot<kExtended>;
  static constexpr int kBias = kBits == 8 ? 128 : 0;

  static HWY_INLINE Ints prepare(Ints codes) {
    return kBias != 0 ? codes ^ hn::BitCast(kInts, hn::Set(kBytes, kBias)) : codes;
  }
};

constexpr bool has_code_dots(InstructionSet set) {
  return set != InstructionSet::neon;
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
#endif

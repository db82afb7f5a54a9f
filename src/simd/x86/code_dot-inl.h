// Sums of products of unsigned codes with signed bytes, on AVX2 and AVX-512. Like Highway's own,
// this header is read once in every pass.
#if defined(TRIVET_X86_CODE_DOT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRIVET_X86_CODE_DOT_INL_H
#undef TRIVET_X86_CODE_DOT_INL_H
#else
#define TRIVET_X86_CODE_DOT_INL_H
#endif

#include "simd/x86/instructions-inl.h"

#if TRIVET_X86_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {

// Sums one group of codes, a step at a time. Without VNNI, products are paired in 16 bits: codes of
// 4 bits can stay there for the whole group, and those of 8 fit only once they are signed.
template <bool kVnni, int kBits>
struct PairingDot {
  using Steps = PairingDot;  // a type with the same `begin`, `add` and `end`

  static constexpr bool kIsOneInstruction = kVnni;
  // What `prepare` takes off each code.
  static constexpr int kBias = !kVnni && kBits == 8 ? 128 : 0;

  static HWY_INLINE Ints prepare(Ints codes) {
    return kBias != 0 ? codes ^ hn::BitCast(kInts, hn::Set(kBytes, kBias)) : codes;
  }

  // The sums start at `start`, which one of these two adds.
  static HWY_INLINE Ints begin(int32_t start) { return hn::Set(kInts, kStaysNarrow ? 0 : start); }
  static HWY_INLINE Ints end(Ints sums, int32_t start) {
    return kStaysNarrow ? Ints{TRIVET_MM(madd_epi16)(sums.raw, hn::Set(kWords, 1).raw)} +
                              hn::Set(kInts, start)
                        : sums;
  }

  static HWY_INLINE Ints add(Ints sums, Ints codes, Ints data) {
    if constexpr (kStaysNarrow) {
      asm("vpaddw %1, %0, %0"
          : "+v"(sums.raw)
          : "v"(TRIVET_MM(maddubs_epi16)(codes.raw, data.raw)));
      return sums;
    } else if constexpr (kBias != 0) {
      return Dot<Factors::quad, false>::add(sums, {TRIVET_MM(abs_epi8)(codes.raw)},
                                            with_signs(data, codes));
    } else {
      return Dot<Factors::quad, kVnni>::add(sums, codes, data);
    }
  }

 private:
  static constexpr bool kStaysNarrow = !kVnni && kBits <= 4;

  static HWY_INLINE Ints with_signs(Ints bytes, Ints signs) {
#if HWY_TARGET == HWY_AVX3
    return {_mm512_mask_sub_epi8(bytes.raw, _mm512_movepi8_mask(signs.raw), _mm512_setzero_si512(),
                                 bytes.raw)};
#else
    return {_mm256_sign_epi8(bytes.raw, signs.raw)};
#endif
  }
};

// Widths that need the same steps share a type, and so the code that is built on it.
template <bool kExtended, int kBits>
using CodeDot = PairingDot<kExtended, kExtended || kBits == 8 ? 8 : (kBits <= 4 ? 4 : 7)>;

constexpr bool has_code_dots(InstructionSet set) {
  return has_vnni(set);
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
#endif

// What Highway lacks, on NEON: dot products, bf16 and the packing of bytes. x86/instructions-inl.h
// has the same names, and their contracts. Like Highway's own, this header is read in every pass.
#if defined(TRIVET_ARM_INSTRUCTIONS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRIVET_ARM_INSTRUCTIONS_INL_H
#undef TRIVET_ARM_INSTRUCTIONS_INL_H
#else
#define TRIVET_ARM_INSTRUCTIONS_INL_H
#endif

#include "simd/highway/vectors-inl.h"

#if TRIVET_ARM_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {

// Lets the assembler take an instruction that the compiler itself must not use. The directive
// lasts to the end of the file, so it also allows what a build for a newer processor may emit.
#define TRIVET_EXTENDED(instruction) ".arch armv8.6-a+crypto+fp16+sve2\n" instruction

inline constexpr bool kHasBf16Pass = true;

template <Factors kKind>
struct Dot {
  static constexpr Factors kFactors = kKind;

  // Pairs are taken apart: the first of each, and then the second.
  static HWY_INLINE Ints prepare(Ints lanes) {
    if constexpr (count_of(kFactors) == 2) {
      const uint8x16_t order = {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15};
      return Ints(vreinterpretq_s32_u8(vqtbl1q_u8(vreinterpretq_u8_s32(lanes.raw), order)));
    }
    return lanes;
  }

  // Octets multiply two rows by two columns, and the sums are those four.
  static HWY_INLINE Ints add(Ints sums, Ints data, Ints weights) {
    if constexpr (kFactors == Factors::octet) {  // NOLINT(bugprone-branch-clone): the text differs
      asm(TRIVET_EXTENDED("usmmla %0.4s, %1.16b, %2.16b")
          : "+w"(sums.raw)
          : "w"(data.raw), "w"(weights.raw));
    } else if constexpr (kFactors == Factors::quad) {
      asm(TRIVET_EXTENDED("usdot %0.4s, %1.16b, %2.16b")
          : "+w"(sums.raw)
          : "w"(data.raw), "w"(weights.raw));
    } else if constexpr (kFactors == Factors::signed_quad) {
      asm(TRIVET_EXTENDED("sdot %0.4s, %1.16b, %2.16b")
          : "+w"(sums.raw)
          : "w"(data.raw), "w"(weights.raw));
    } else {
      asm("smlal %0.4s, %1.4h, %2.4h\nsmlal2 %0.4s, %1.8h, %2.8h"
          : "+&w"(sums.raw)
          : "w"(data.raw), "w"(weights.raw));
    }
    return sums;
  }
};

template <bool kVnni, class Visit>
HWY_INLINE void with_dot(Factors factors, const Visit& visit) {
  switch (factors) {
    case Factors::octet:
      return visit(Dot<Factors::octet>());
    case Factors::signed_quad:
      return visit(Dot<Factors::signed_quad>());
    case Factors::quad:
      return visit(Dot<Factors::quad>());
    case Factors::words:
      return visit(Dot<Factors::words>());
    default:
      return visit(Dot<Factors::pair>());
  }
}

HWY_INLINE Ints nearest_ints(Vector x) {
  return Ints(vcvtnq_s32_f32(x.raw));
}

HWY_INLINE Words pack_words(Ints first, Ints second) {
  return Words(vqmovn_high_s32(vqmovn_s32(first.raw), second.raw));
}

HWY_INLINE Bytes pack_bytes(Words first, Words second) {
  return Bytes(vqmovun_high_s16(vqmovun_s16(first.raw), second.raw));
}

HWY_INLINE void store_interleaved(const Bytes (&rows)[4], uint32_t* lanes) {
  hn::StoreInterleaved4(rows[0], rows[1], rows[2], rows[3], kBytes,
                        reinterpret_cast<uint8_t*>(lanes));
}

// A look-up takes 64 entries, and leaves the lanes whose index is beyond them.
HWY_INLINE Bytes entries_at(Bytes indices, const uint8_t* table) {
  uint8x16_t entries = vdupq_n_u8(0);
  TRIVET_UNROLLED
  for (int first = 0; first < 256; first += 64) {
    entries = vqtbx4q_u8(entries, vld1q_u8_x4(table + first),
                         vsubq_u8(indices.raw, vdupq_n_u8(static_cast<uint8_t>(first))));
  }
  return Bytes(entries);
}

HWY_INLINE Halves to_bf16(Vector x) {
  Halves halves;
  asm(TRIVET_EXTENDED("bfcvtn %0.4h, %1.4s") : "=w"(halves.raw) : "w"(x.raw));
  return halves;
}

HWY_INLINE Vector add_bf16_products(Vector sums, Vector a, Vector b) {
  asm(TRIVET_EXTENDED("bfdot %0.4s, %1.8h, %2.8h") : "+w"(sums.raw) : "w"(a.raw), "w"(b.raw));
  return sums;
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
#endif

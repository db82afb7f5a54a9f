// What Highway lacks, on AVX2 and AVX-512: dot products, bf16 and the packing of bytes. Like
// Highway's own, this header is read once in every pass.
#if defined(TRIVET_X86_INSTRUCTIONS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRIVET_X86_INSTRUCTIONS_INL_H
#undef TRIVET_X86_INSTRUCTIONS_INL_H
#else
#define TRIVET_X86_INSTRUCTIONS_INL_H
#endif

#include "simd/highway/vectors-inl.h"

#if TRIVET_X86_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {

#undef TRIVET_MM
#undef TRIVET_VNNI
#if HWY_TARGET == HWY_AVX3
#define TRIVET_MM(name) _mm512_##name
#define TRIVET_VNNI(name) name " %2, %1, %0"
#else
#define TRIVET_MM(name) _mm256_##name
#define TRIVET_VNNI(name) "%{vex%} " name " %2, %1, %0"
#endif

inline constexpr bool kHasBf16Pass = HWY_TARGET == HWY_AVX3;

// One step of an integer product. `kVnni` chooses between two ways to the same sums.
template <Factors kKind, bool kVnni>
struct Dot {
  static constexpr Factors kFactors = kKind;

  // Lanes of data or of weights, as `add` takes them.
  static HWY_INLINE Ints prepare(Ints lanes) { return lanes; }

  static HWY_INLINE Ints add(Ints sums, Ints data, Ints weights) {
    if constexpr (kVnni && !kEmulatesExtensions && kFactors == Factors::quad) {
      asm(TRIVET_VNNI("vpdpbusd") : "+v"(sums.raw) : "v"(data.raw), "v"(weights.raw));
    } else if constexpr (kVnni && !kEmulatesExtensions) {
      asm(TRIVET_VNNI("vpdpwssd") : "+v"(sums.raw) : "v"(data.raw), "v"(weights.raw));
    } else {
      // In assembly, or g++ adds into the products' register and moves that back.
      asm("vpaddd %1, %0, %0" : "+v"(sums.raw) : "v"(products(data, weights).raw));
    }
    return sums;
  }

 private:
  static HWY_INLINE Ints products(Ints data, Ints weights) {
    const auto of_bytes = [&](Ints bytes) TRIVET_INLINED {
      const auto pairs = TRIVET_MM(maddubs_epi16)(bytes.raw, weights.raw);  // these can saturate
      return Ints{TRIVET_MM(madd_epi16)(pairs, hn::Set(kWords, 1).raw)};
    };
    if constexpr (kFactors != Factors::quad) {
      return {TRIVET_MM(madd_epi16)(data.raw, weights.raw)};
    } else if constexpr (kVnni) {
      const Ints even = hn::Set(kInts, 0x00ff00ff);
      return of_bytes(data & even) + of_bytes(hn::AndNot(even, data));
    } else {
      return of_bytes(data);
    }
  }
};

// Calls `visit` with the Dot for factors that the instruction set takes.
template <bool kVnni, class Visit>
HWY_INLINE void with_dot(Factors factors, const Visit& visit) {
  switch (factors) {
    case Factors::quad:
      return visit(Dot<Factors::quad, kVnni>());
    case Factors::words:
      return visit(Dot<Factors::words, kVnni>());
    default:
      return visit(Dot<Factors::pair, false>());
  }
}

// To nearest, ties to even. What is too large for int32 becomes the lowest integer.
HWY_INLINE Ints nearest_ints(Vector x) {
  return {TRIVET_MM(cvtps_epi32)(x.raw)};
}

// x86 packs and unpacks within blocks of 16 bytes. These two put the groups of four bytes in order
// after packing, and before unpacking.
HWY_INLINE Bytes after_packing(Bytes bytes) {
#if HWY_TARGET == HWY_AVX3
  const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  return {_mm512_permutexvar_epi32(order, bytes.raw)};
#else
  return {_mm256_permutevar8x32_epi32(bytes.raw, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))};
#endif
}

HWY_INLINE Bytes before_unpacking(Bytes bytes) {
#if HWY_TARGET == HWY_AVX3
  return after_packing(bytes);
#else
  return {_mm256_permutevar8x32_epi32(bytes.raw, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7))};
#endif
}

// These two saturate. The words are in no useful order, and the bytes in that of the integers.
HWY_INLINE Words pack_words(Ints first, Ints second) {
  return {TRIVET_MM(packs_epi32)(first.raw, second.raw)};
}

HWY_INLINE Bytes pack_bytes(Words first, Words second) {
  return after_packing({TRIVET_MM(packus_epi16)(first.raw, second.raw)});
}

// A lane of each column of four rows.
HWY_INLINE void store_interleaved(const Bytes (&rows)[4], uint32_t* lanes) {
  const auto x0 = before_unpacking(rows[0]).raw;
  const auto x1 = before_unpacking(rows[1]).raw;
  const auto x2 = before_unpacking(rows[2]).raw;
  const auto x3 = before_unpacking(rows[3]).raw;
  const auto store_half = [](auto upper, auto lower, int32_t* to) TRIVET_INLINED {
    hn::StoreU(Ints{TRIVET_MM(unpacklo_epi16)(upper, lower)}, kInts, to);
    hn::StoreU(Ints{TRIVET_MM(unpackhi_epi16)(upper, lower)}, kInts, to + kLanes);
  };
  auto* to = reinterpret_cast<int32_t*>(lanes);
  store_half(TRIVET_MM(unpacklo_epi8)(x0, x1), TRIVET_MM(unpacklo_epi8)(x2, x3), to);
  store_half(TRIVET_MM(unpackhi_epi8)(x0, x1), TRIVET_MM(unpackhi_epi8)(x2, x3), to + (2 * kLanes));
}

// Looks in a table of kEntries. A shuffle takes sixteen, and each higher bit chooses between
// halves.
template <int kEntries = 256>
HWY_INLINE Bytes entries_at(Bytes indices, const uint8_t* table) {
  if constexpr (kEntries == 16) {
    return hn::TableLookupBytes(hn::LoadDup128(kBytes, table), indices & hn::Set(kBytes, 15));
  } else {
    constexpr int kHalf = kEntries / 2;
    return hn::IfThenElse(hn::TestBit(indices, hn::Set(kBytes, kHalf)),
                          entries_at<kHalf>(indices, table + kHalf),
                          entries_at<kHalf>(indices, table));
  }
}

// To nearest, ties to even.
HWY_INLINE Halves to_bf16(Vector x) {
  if constexpr (kEmulatesExtensions) {
    const Ints bits = hn::BitCast(kInts, x);
    const Ints odd = hn::ShiftRight<16>(bits) & hn::Set(kInts, 1);
    const Ints rounded =
        hn::IfThenElse(hn::RebindMask(kInts, hn::IsNaN(x)), bits | hn::Set(kInts, 0x400000),
                       bits + odd + hn::Set(kInts, 0x7fff));
    return hn::DemoteTo(kHalves, hn::ShiftRight<16>(rounded) & hn::Set(kInts, 0xffff));
  }
  Halves halves;
  asm("vcvtneps2bf16 %1, %0" : "=v"(halves.raw) : "v"(x.raw));
  return halves;
}

// The sums plus the products of each lane's pairs of bf16.
HWY_INLINE Vector add_bf16_products(Vector sums, Vector a, Vector b) {
  if constexpr (kEmulatesExtensions) {
    const auto upper = [](Vector x) TRIVET_INLINED {
      return hn::BitCast(kFloats, hn::BitCast(kInts, x) & hn::Set(kInts, ~0xffff));
    };
    const auto lower = [](Vector x) TRIVET_INLINED {
      return hn::BitCast(kFloats, hn::ShiftLeft<16>(hn::BitCast(kInts, x)));
    };
    return hn::MulAdd(lower(a), lower(b), hn::MulAdd(upper(a), upper(b), sums));
  }
  asm("vdpbf16ps %2, %1, %0" : "+v"(sums.raw) : "v"(a.raw), "v"(b.raw));
  return sums;
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
#endif

// Vectors of floats for the current instruction set, partial loads and stores, and the few
// operations whose NaNs need care. Like Highway's own, this header is read once in every pass.
#if defined(TRIVET_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRIVET_VECTORS_INL_H
#undef TRIVET_VECTORS_INL_H
#else
#define TRIVET_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include <cstring>

#include "base/integer.h"
#include "simd/highway/tables.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using kernels::Broadcast;
using kernels::ByteRows;
using kernels::ConstByteRows;
using kernels::ConstRows;
using kernels::Extent;
using kernels::Factors;
using kernels::Rows;
using kernels::RowsOf;

inline constexpr hn::ScalableTag<float> kFloats;
inline constexpr hn::ScalableTag<int32_t> kInts;
inline constexpr hn::ScalableTag<int16_t> kWords;
inline constexpr hn::ScalableTag<uint8_t> kBytes;
using Vector = hn::Vec<hn::ScalableTag<float>>;
using Ints = hn::Vec<hn::ScalableTag<int32_t>>;
using Words = hn::Vec<hn::ScalableTag<int16_t>>;
using Bytes = hn::Vec<hn::ScalableTag<uint8_t>>;

// A bf16 for each lane of a Vector.
inline constexpr hn::Rebind<uint16_t, hn::ScalableTag<float>> kHalves;
using Halves = hn::Vec<hn::Rebind<uint16_t, hn::ScalableTag<float>>>;

inline constexpr kernels::PanelLayout kPanels =
    traits_of(HWY_TARGET == HWY_AVX3   ? InstructionSet::avx512
              : HWY_TARGET == HWY_AVX2 ? InstructionSet::avx2
                                       : InstructionSet::neon)
        .panels;
inline constexpr int64_t kLanes = kPanels.lanes;
static_assert(kLanes == hn::MaxLanes(kFloats));

// Four vectors of lanes fill one of bytes.
inline constexpr int64_t kByteLanes = 4 * kLanes;

HWY_INLINE Vector splat(float value) {
  return hn::Set(kFloats, value);
}

// A loop's body is written once, over one of these two.
struct AllLanes {
  template <class D>
  static HWY_INLINE hn::Vec<D> load(D d, const hn::TFromD<D>* from) {
    return hn::LoadU(d, from);
  }
  template <class D>
  static HWY_INLINE void store(hn::Vec<D> vector, D d, hn::TFromD<D>* to) {
    hn::StoreU(vector, d, to);
  }

  static HWY_INLINE Vector load(const float* from) { return load(kFloats, from); }
  static HWY_INLINE void store(Vector vector, float* to) { store(vector, kFloats, to); }
  static HWY_INLINE Vector choose(Vector active, Vector /*inactive*/) { return active; }
};

// The others load as zeros.
struct FirstLanes {
  int64_t count;

#if HWY_MEM_OPS_MIGHT_FAULT
  // Masked lanes may fault here, so the elements go through the stack.
  template <class D>
  HWY_INLINE hn::Vec<D> load(D d, const hn::TFromD<D>* from) const {
    HWY_ALIGN hn::TFromD<D> lanes[hn::MaxLanes(D())] = {};
    copy<hn::MaxLanes(D())>(from, lanes);
    return hn::Load(d, lanes);
  }
  template <class D>
  HWY_INLINE void store(hn::Vec<D> vector, D d, hn::TFromD<D>* to) const {
    HWY_ALIGN hn::TFromD<D> lanes[hn::MaxLanes(D())];
    hn::Store(vector, d, lanes);
    copy<hn::MaxLanes(D())>(lanes, to);
  }
  template <int64_t kMost, class T>
  HWY_INLINE void copy(const T* from, T* to) const {
#pragma GCC unroll 6
    for (int64_t part = kMost; part > 0; part /= 2) {  // fixed sizes, so memcpy is inlined
      if ((count & part) != 0) {
        std::memcpy(to, static_cast<const void*>(from), part * sizeof(T));  // perhaps misaligned
        from += part;
        to += part;
      }
    }
  }
#else
  template <class D>
  HWY_INLINE hn::Vec<D> load(D d, const hn::TFromD<D>* from) const {
    return hn::MaskedLoad(hn::FirstN(d, count), d, from);
  }
  template <class D>
  HWY_INLINE void store(hn::Vec<D> vector, D d, hn::TFromD<D>* to) const {
    hn::BlendedStore(vector, hn::FirstN(d, count), d, to);
  }
#endif

  HWY_INLINE Vector load(const float* from) const { return load(kFloats, from); }
  HWY_INLINE void store(Vector vector, float* to) const { store(vector, kFloats, to); }
  HWY_INLINE Vector choose(Vector active, Vector inactive) const {
    return hn::IfThenElse(hn::FirstN(kFloats, count), active, inactive);
  }
};

// The first `count`, or a whole vector if there are more. The others load as zeros.
template <class D>
HWY_INLINE hn::Vec<D> load_up_to(D d, const hn::TFromD<D>* from, int64_t count) {
  return count >= static_cast<int64_t>(hn::MaxLanes(d)) ? hn::LoadU(d, from)
                                                        : FirstLanes{count}.load(d, from);
}

template <class D>
HWY_INLINE void store_up_to(hn::Vec<D> vector, D d, hn::TFromD<D>* to, int64_t count) {
  if (count >= static_cast<int64_t>(hn::MaxLanes(d))) {
    hn::StoreU(vector, d, to);
  } else {
    FirstLanes{count}.store(vector, d, to);
  }
}

// Steps through rows in one register, or the compiler spills a table of their addresses.
template <class T>
HWY_INLINE T* step(T*& address, int64_t stride) {
  T* current = address;
  address += stride;
  asm("" : "+r"(address));
  return current;
}

// Calls `visit(offset, lanes)` for each vector of `count` floats.
template <class Visit>
HWY_INLINE void for_each_vector(int64_t count, const Visit& visit) {
  int64_t offset = 0;
  for (; offset + kLanes <= count; offset += kLanes) {
    visit(offset, AllLanes{});
  }
  if (offset < count) {
    visit(offset, FirstLanes{count - offset});
  }
}

// These two give NaN where x is NaN. x86's instructions do, as they return their second operand.
HWY_INLINE Vector at_least(Vector x, Vector low) {
  return HWY_ARCH_X86 ? hn::Max(low, x) : hn::IfThenElse(x < low, low, x);
}

HWY_INLINE Vector at_most(Vector x, Vector high) {
  return HWY_ARCH_X86 ? hn::Min(high, x) : hn::IfThenElse(x > high, high, x);
}

HWY_INLINE Vector clamp(Vector x, Vector low, Vector high) {
  return at_most(at_least(x, low), high);
}

// These two give NaN where either is.
HWY_INLINE Vector maximum(Vector a, Vector b) {
  return hn::IfThenElse(b == b, at_least(a, b), b);  // NOLINT(misc-redundant-expression)
}

HWY_INLINE Vector minimum(Vector a, Vector b) {
  return hn::IfThenElse(b == b, at_most(a, b), b);  // NOLINT(misc-redundant-expression)
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
#endif

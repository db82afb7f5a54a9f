// Reading a strip of a matrix in a BlockFormat into vectors. Like Highway's own, this header is
// read once in every pass.
#if defined(TRIVET_BLOCKS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRIVET_BLOCKS_INL_H
#undef TRIVET_BLOCKS_INL_H
#else
#define TRIVET_BLOCKS_INL_H
#endif

#include "simd/highway/vectors-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {

using kernels::kRun;
using kernels::kRunSteps;
using kernels::kStrip;

inline constexpr int kStripVectors = kStrip / kLanes;

// Calls `visit<i>()` for each i below kCount.
template <int kCount, class Visit>
HWY_INLINE void for_each_constant(const Visit& visit) {
  if constexpr (kCount > 0) {
    for_each_constant<kCount - 1>(visit);
    visit.template operator()<kCount - 1>();
  }
}

// Calls `visit<codes>()`, for codes that are not floats.
template <class Visit>
HWY_INLINE void with_codes(Codes codes, const Visit& visit) {
  for_each_constant<static_cast<int>(Codes::f16)>([&]<int kIndex>() TRIVET_INLINED {
    if (codes == static_cast<Codes>(kIndex)) {
      visit.template operator()<static_cast<Codes>(kIndex)>();
    }
  });
}

// For weights that stream from memory, to be used once.
HWY_INLINE void fetch_ahead(const uint8_t* weights) {
  constexpr int64_t kDistance = 4096;  // some 200 ns at one core's rate
  __builtin_prefetch(weights + kDistance);
}

// A vector of Ts, as floats.
template <class T>
HWY_INLINE Vector load_widened(const uint8_t* bytes) {
  const auto narrow =
      hn::LoadU(hn::Rebind<T, hn::ScalableTag<float>>(), reinterpret_cast<const T*>(bytes));
  if constexpr (std::is_same_v<T, float>) {
    return narrow;
  } else if constexpr (std::is_integral_v<T>) {
    return hn::ConvertTo(kFloats, hn::PromoteTo(kInts, narrow));
  } else {
    return hn::PromoteTo(kFloats, narrow);
  }
}

template <int kBits, int kStep>
HWY_INLINE Ints plane_step(const uint8_t* plane) {
  constexpr kernels::PlanePlace kPlace(kBits, kStep);
  const Ints line = hn::BitCast(kInts, hn::LoadU(kBytes, plane + kPlace.offset));
  if constexpr (kBits == 8) {
    return line;
  } else if constexpr (kPlace.shift == 0) {
    return line & hn::Set(kInts, kPlace.mask);
  } else {
    return hn::ShiftRight<kPlace.shift>(line) & hn::Set(kInts, kPlace.mask);
  }
}

struct StripScales {
  Vector scales[kStripVectors];
  Vector offsets[kStripVectors];  // zeros where there are none

  // An implicit one would not be compiled for this pass's processor.
  HWY_INLINE StripScales() {}  // NOLINT(modernize-use-equals-default)
};

// Group kIndex of a run.
template <Codes kCodes, int kIndex>
struct Group : StripScales {
  static constexpr BlockFormat kFormat{kCodes};
  static constexpr int kWithinRun = kIndex;
  static constexpr int kSteps = kFormat.group() / 4;
  static constexpr int kFirstStep = kIndex * kSteps;

  const uint8_t* run;

  // Four for each lane.
  template <int kStep>
  HWY_INLINE Ints codes(int vector) const {
    constexpr int kLow = kFormat.low_bits();
    const uint8_t* own = run + (vector * kByteLanes);
    const Ints low = plane_step<kLow, kFirstStep + kStep>(own);
    if constexpr (kCodes == Codes::levels4) {
      HWY_ALIGN static constexpr auto kLevels = std::to_array(kCodeLevels);
      return hn::TableLookupBytes(hn::LoadDup128(kBytes, kLevels.data()), low);
    } else if constexpr (kFormat.high_bits() > 0) {
      return low | hn::ShiftLeft<kLow>(plane_step<kFormat.high_bits(), kFirstStep + kStep>(
                       own + (kLow * BlockFormat::kLine)));
    } else {
      return low;
    }
  }
};

HWY_INLINE StripScales load_scales(const BlockFormat& format, const uint8_t* block) {
  const auto load = [&](const uint8_t* all, int vector) TRIVET_INLINED {
    return format.float_scales ? load_widened<float>(all + (vector * kLanes * 4))
                               : load_widened<hwy::float16_t>(all + (vector * kLanes * 2));
  };
  StripScales strip;
  TRIVET_UNROLLED
  for (int v = 0; v < kStripVectors; ++v) {
    strip.scales[v] = load(block, v);
    strip.offsets[v] = format.offsets ? load(block + format.scale_bytes(), v) : splat(0);
  }
  return strip;
}

HWY_INLINE StripScales multiplied(const BlockFormat& format, StripScales strip,
                                  const uint8_t* multipliers) {
  TRIVET_UNROLLED
  for (int v = 0; v < kStripVectors; ++v, multipliers += kLanes) {
    if (format.multipliers == Multipliers::bytes) {
      strip.scales[v] *= load_widened<int8_t>(multipliers);
      if (format.offsets) {
        strip.offsets[v] *= load_widened<int8_t>(multipliers + kStrip);
      }
    } else if (format.multipliers == Multipliers::nibbles) {
      const Ints both =
          hn::PromoteTo(kInts, hn::LoadU(hn::Rebind<uint8_t, decltype(kInts)>(), multipliers));
      strip.scales[v] *= hn::ConvertTo(kFloats, both & hn::Set(kInts, 15));
      strip.offsets[v] *= hn::ConvertTo(kFloats, hn::ShiftRight<4>(both));
    }
  }
  return strip;
}

// Calls `visit(group, its run's number)` down so many blocks of a strip.
template <Codes kCodes, class Visit>
HWY_INLINE void for_each_group(BlockFormat format, const uint8_t* block, int64_t blocks,
                               const Visit& visit) {
  format.codes = kCodes;  // so that the compiler knows
  const int64_t groups_start = format.groups_start();
  const int64_t group_bytes = format.group_bytes();
  const int64_t runs_start = format.runs_start();
  const int64_t runs = format.runs();
  for (int64_t number = 0, end = blocks * runs; number < end;) {
    const StripScales scales = load_scales(format, block);
    const uint8_t* multipliers = block + groups_start;
    block += runs_start;
    for (const int64_t last = number + runs; number < last; ++number) {
      for_each_constant<kRun / BlockFormat{kCodes}.group()>([&]<int kIndex>() TRIVET_INLINED {
        visit(Group<kCodes, kIndex>{multiplied(format, scales, multipliers), block}, number);
        multipliers += group_bytes;
      });
      block += format.run_bytes();
    }
  }
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
#endif

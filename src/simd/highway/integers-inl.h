// Loads of integers, and the rounding rule, on vectors. Like Highway's own, this header is read
// once in every pass.
#if defined(TRIVET_INTEGERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRIVET_INTEGERS_INL_H
#undef TRIVET_INTEGERS_INL_H
#else
#define TRIVET_INTEGERS_INL_H
#endif

#include "simd/arm/instructions-inl.h"
#include "simd/x86/instructions-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {

HWY_INLINE Ints load_lanes(const void* from) {
  return hn::BitCast(kInts, hn::LoadU(kBytes, static_cast<const uint8_t*>(from)));
}

HWY_INLINE Vector to_floats(Ints ints) {
  return hn::ConvertTo(kFloats, ints);
}

// A byte for each lane.
inline constexpr hn::Rebind<uint8_t, hn::ScalableTag<int32_t>> kLaneBytes;

HWY_INLINE Ints widen_up_to(const uint8_t* from, uint8_t flip, int64_t count) {
  return hn::PromoteTo(kInts, load_up_to(kLaneBytes, from, count) ^ hn::Set(kLaneBytes, flip));
}

// A byte to each word.
HWY_INLINE Words words_up_to(const uint8_t* from, uint8_t flip, int64_t count) {
  constexpr hn::Rebind<uint8_t, hn::ScalableTag<int16_t>> kNarrow;
  return hn::PromoteTo(kWords, load_up_to(kNarrow, from, count) ^ hn::Set(kNarrow, flip));
}

// base/requantize.h's rule, for results of 8 bits. On x86, a float too large for int32 converts to
// the lowest integer, so the upper bound is applied before that, and the lower one to the bytes.
class Requantizer {
 public:
  explicit HWY_INLINE Requantizer(Levels levels) {
    const int32_t flip = levels.low < 0 ? 0x80 : 0;
    most_steps_ = splat(static_cast<float>(levels.high - levels.zero_point));
    zero_point_ = hn::Set(kWords, static_cast<int16_t>(levels.zero_point + flip));
    lowest_ = hn::Set(kBytes, static_cast<uint8_t>(levels.low + flip));
    flip_ = hn::Set(kBytes, static_cast<uint8_t>(flip));
  }

  // What `store` takes: whole steps from the zero point.
  HWY_INLINE Ints operator()(Vector steps) const {
    return nearest_ints(hn::Min(steps, most_steps_));
  }
  HWY_INLINE Ints operator()(Ints sums, Vector multipliers) const {
    return (*this)(to_floats(sums) * multipliers);
  }

  // Stores up to `count` of the lanes of one to four vectors.
  template <int kVectors>
  HWY_INLINE void store(const Ints (&steps)[kVectors], uint8_t* to, int64_t count) const {
    const Bytes bytes = pack(steps);
    constexpr hn::Half<hn::ScalableTag<uint8_t>> kHalf;
    if constexpr (kVectors == 1) {
      store_up_to(hn::LowerHalf(kLaneBytes, hn::LowerHalf(kHalf, bytes)), kLaneBytes, to, count);
    } else if constexpr (kVectors == 2) {
      store_up_to(hn::LowerHalf(kHalf, bytes), kHalf, to, count);
    } else {
      store_up_to(bytes, kBytes, to, kVectors == 3 ? lesser(count, 3 * kLanes) : count);
    }
  }

  // The same for kRows rows, which are packed together. `extent` may leave some out.
  template <int kRows, int kVectors>
  HWY_INLINE void store_rows(const Ints (&steps)[kVectors], ByteRows to, Extent extent) const {
    constexpr int64_t kRowBytes = kVectors / kRows * kLanes;
    constexpr hn::FixedTag<uint8_t, kRowBytes> kRow;
    HWY_ALIGN uint8_t packed[kByteLanes];
    hn::Store(pack(steps), kBytes, packed);
    asm("" : "+m"(packed));  // loads are cheaper than the shuffles that would replace them
    TRIVET_UNROLLED
    for (int row = 0; row < kRows; ++row) {
      if (row == 0 || row < extent.rows) {
        store_up_to(hn::Load(kRow, packed + (row * kRowBytes)), kRow, to[row], extent.columns);
      }
    }
  }

  // Stores `count` results, of which `steps_at(i, count - i)` gives a vector from the i-th on.
  template <class StepsAt>
  HWY_INLINE void store_each(uint8_t* to, int64_t count, const StepsAt& steps_at) const {
    int64_t i = 0;
    for (; i + kByteLanes <= count; i += kByteLanes) {
      Ints steps[4];
      TRIVET_UNROLLED
      for (int v = 0; v < 4; ++v) {
        steps[v] = steps_at(i + (v * kLanes), kLanes);
      }
      store(steps, to + i, kByteLanes);
    }
    for (; i < count; i += kLanes) {
      const Ints steps[] = {steps_at(i, count - i)};
      store(steps, to + i, count - i);
    }
  }

  // Stores up to `count` sums as a Destination wants them: requantised if there are multipliers.
  template <int kVectors>
  HWY_INLINE void deliver(Ints (&sums)[kVectors], const Vector* multipliers, std::byte* to,
                          int64_t count) const {
    if (multipliers != nullptr) {
      TRIVET_UNROLLED
      for (int v = 0; v < kVectors; ++v) {
        sums[v] = (*this)(sums[v], multipliers[v]);
      }
      return store(sums, reinterpret_cast<uint8_t*>(to), count);
    }
    TRIVET_UNROLLED
    for (int v = 0; v < kVectors; ++v) {
      store_up_to(sums[v], kInts, reinterpret_cast<int32_t*>(to) + (v * kLanes),
                  v + 1 < kVectors ? kLanes : count - (v * kLanes));
    }
  }

 private:
  template <int kVectors>
  HWY_INLINE Bytes pack(const Ints (&steps)[kVectors]) const {
    const auto words = [&](int v) TRIVET_INLINED {
      return hn::SaturatedAdd(pack_words(steps[v], steps[lesser(v + 1, kVectors - 1)]),
                              zero_point_);
    };
    return hn::Max(pack_bytes(words(0), words(kVectors > 2 ? 2 : 0)), lowest_) ^ flip_;
  }

  Vector most_steps_;
  Words zero_point_;
  Bytes lowest_;
  Bytes flip_;
};

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
#endif

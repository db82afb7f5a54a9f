// The micro-kernel that resizes and recolours images.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/highway/resampling.cpp"
#include <hwy/foreach_target.h>

#include "simd/highway/vectors-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {
namespace {

template <class T, class Lanes>
HWY_INLINE Vector load_as_floats(const T* from, Lanes lanes) {
  if constexpr (std::is_same_v<T, float>) {
    return lanes.load(from);
  } else {
    constexpr hn::Rebind<T, hn::ScalableTag<float>> kNarrow;
    return hn::ConvertTo(kFloats, hn::PromoteTo(kInts, lanes.load(kNarrow, from)));
  }
}

template <int kVectors, class T, class Lanes>
HWY_INLINE void mix_vectors(const kernels::RowMix& mix, int64_t row, int64_t column, Lanes lanes) {
  Vector sums[kVectors];
  TRIVET_UNROLLED
  for (Vector& sum : sums) {
    sum = splat(mix.bias);
  }
  const T* x = static_cast<const T*>(mix.x) + mix.starts[row] + column;
  for (int64_t tap = 0; tap < mix.taps; ++tap) {
    const Vector weight = splat(mix.weights[row][tap]);
    const T* samples = step(x, mix.stride);
    TRIVET_UNROLLED
    for (int v = 0; v < kVectors; ++v) {
      sums[v] = hn::MulAdd(weight, load_as_floats(samples + (v * kLanes), lanes), sums[v]);
    }
  }
  TRIVET_UNROLLED
  for (int v = 0; v < kVectors; ++v) {
    lanes.store(clamp(sums[v], splat(mix.clamp.low), splat(mix.clamp.high)),
                mix.y[row] + column + (v * kLanes));
  }
}

template <class T>
HWY_INLINE void mix_rows_of(const kernels::RowMix mix) {
  constexpr int kChains = 4;
  for (int64_t row = 0; row < mix.extent.rows; ++row) {
    int64_t done = 0;
    for (; done + (kChains * kLanes) <= mix.extent.columns; done += kChains * kLanes) {
      mix_vectors<kChains, T>(mix, row, done, AllLanes{});
    }
    for_each_vector(mix.extent.columns - done, [&](int64_t i, auto lanes) TRIVET_INLINED {
      mix_vectors<1, T>(mix, row, done + i, lanes);
    });
  }
}

void mix_rows(const kernels::RowMix& mix) {
  switch (mix.element_size) {
    case 1:
      return mix_rows_of<uint8_t>(mix);
    case 2:
      return mix_rows_of<uint16_t>(mix);
    default:
      return mix_rows_of<float>(mix);
  }
}

}  // namespace

void add_resampling(kernels::MicroKernels& table) {
  table.mix_rows = mix_rows;
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

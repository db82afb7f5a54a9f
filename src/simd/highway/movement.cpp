// The micro-kernels that change the order of elements.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/highway/movement.cpp"
#include <hwy/foreach_target.h>

#include "simd/highway/vectors-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {
namespace {

constexpr int64_t kSquare = 4;

// Four floats from each fourth row. Putting them together as they are loaded takes no shuffles.
template <class D>
HWY_INLINE hn::Vec<D> load_quads(D d, ConstRows x) {
  if constexpr (hn::MaxLanes(D()) == kSquare) {
    return hn::LoadU(d, x.data);
  } else {
    constexpr hn::Half<D> kHalf;
    return hn::Combine(d, load_quads(kHalf, x.from(hn::MaxLanes(kHalf))), load_quads(kHalf, x));
  }
}

// Makes four rows of y, a vector wide.
template <class D>
HWY_INLINE void transpose_squares(D d, ConstRows x, Rows y) {
  const auto x0 = load_quads(d, x);
  const auto x1 = load_quads(d, x.from(1));
  const auto x2 = load_quads(d, x.from(2));
  const auto x3 = load_quads(d, x.from(3));
  const auto even_low = hn::InterleaveLower(d, x0, x2);
  const auto even_high = hn::InterleaveUpper(d, x0, x2);
  const auto odd_low = hn::InterleaveLower(d, x1, x3);
  const auto odd_high = hn::InterleaveUpper(d, x1, x3);
  hn::StoreU(hn::InterleaveLower(d, even_low, odd_low), d, y[0]);
  hn::StoreU(hn::InterleaveUpper(d, even_low, odd_low), d, y[1]);
  hn::StoreU(hn::InterleaveLower(d, even_high, odd_high), d, y[2]);
  hn::StoreU(hn::InterleaveUpper(d, even_high, odd_high), d, y[3]);
}

// Bands a cache line high, so that each line of x is used up while it is at hand. The squares at
// the edges move back to overlap their neighbours.
template <class D>
HWY_INLINE void transpose_in(D d, ConstRows x, Rows y, Extent extent) {
  constexpr int64_t kBand = 16;
  constexpr auto kWidth = static_cast<int64_t>(hn::MaxLanes(D()));
  if (extent.columns < kWidth) {
    if constexpr (kWidth > kSquare) {
      transpose_in(hn::Half<D>(), x, y, extent);
    }
    return;
  }
  for (int64_t band = 0; band < extent.rows; band += kBand) {
    for (int64_t across = 0; across < extent.columns; across += kWidth) {
      const int64_t column = lesser(across, extent.columns - kWidth);
      for (int64_t down = band; down < lesser(band + kBand, extent.rows); down += kSquare) {
        const int64_t row = lesser(down, extent.rows - kSquare);
        transpose_squares(d, {x[column] + row, x.stride}, {y[row] + column, y.stride});
      }
    }
  }
}

void transpose(ConstRows x, Rows y, Extent extent) {
  if (extent.rows < kSquare || extent.columns < kSquare) {
    return kernels::plain_micro_kernels().transpose(x, y, extent);
  }
  transpose_in(kFloats, x, y, extent);
}

template <class T>
HWY_INLINE void join_planes_of(ConstByteRows planes, uint8_t* y, int64_t count) {
  constexpr hn::CappedTag<T, 32 / sizeof(T)> kTag;
  constexpr auto kStep = static_cast<int64_t>(hn::MaxLanes(kTag));
  if (count < kStep) {
    return kernels::plain_micro_kernels().join_planes(planes, sizeof(T), y, count);
  }
  for (int64_t next = 0; next < count; next += kStep) {
    const int64_t i = lesser(next, count - kStep);
    const auto plane = [&](int p) TRIVET_INLINED {
      return hn::LoadU(kTag, reinterpret_cast<const T*>(planes[p]) + i);
    };
    hn::StoreInterleaved3(plane(0), plane(1), plane(2), kTag, reinterpret_cast<T*>(y) + (3 * i));
  }
}

void join_planes(ConstByteRows planes, int64_t element_size, uint8_t* y, int64_t count) {
  element_size == 1 ? join_planes_of<uint8_t>(planes, y, count)
                    : join_planes_of<uint32_t>(planes, y, count);
}

}  // namespace

void add_movement(kernels::MicroKernels& table) {
  table.transpose = transpose;
  table.join_planes = join_planes;
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

// How a product's micro-kernel covers a panel with tiles of sums that fit the registers. Like
// Highway's own, this header is read once in every pass.
#if defined(TRIVET_TILES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRIVET_TILES_INL_H
#undef TRIVET_TILES_INL_H
#else
#define TRIVET_TILES_INL_H
#endif

#include "simd/highway/vectors-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {

// Walks through the next panel in step with this one's depths, so that the weights' trip from
// memory is spread over all the arithmetic.
class Lookahead {
 public:
  Lookahead(const void* next, int64_t bytes, int64_t steps)
      : address_(static_cast<const char*>(next)),
        step_(bytes == 0 || bytes >= kLine * steps
                  ? lesser(bytes, kLine)
                  : ceil_divide<uint32_t>(bytes, lesser(steps, kMostSteps))) {}

  // The panel may be in several parts, so many bytes apart.
  template <int kParts = 1>
  HWY_INLINE void advance(int64_t distance = 0) {
    TRIVET_UNROLLED
    for (int part = 0; part < kParts; ++part) {
      __builtin_prefetch(address_ + (part * distance), 0, 2);
    }
    address_ += step_;
  }

 private:
  static constexpr int64_t kLine = 64;
  static constexpr int64_t kMostSteps = 1 << 24;  // dividing 32 bits takes half the time

  const char* address_;
  int64_t step_;
};

// Calls `visit(row, vector)` for each of a tile's sums, unrolled.
template <int kRows, int kVectors, class Visit>
HWY_INLINE void across(const Visit& visit) {
  TRIVET_UNROLLED
  for (int r = 0; r < kRows; ++r) {
    TRIVET_UNROLLED
    for (int v = 0; v < kVectors; ++v) {
      visit(r, v);
    }
  }
}

template <int kRows, int kVectors, class Tile>
HWY_NOINLINE void repeat_tile(const Tile& tile, int64_t row, int64_t count) {
  tile.template operator()<kRows, kVectors>(row, count);
}

template <class Tile, int kRows = kernels::kTileRows, int kVectors = kPanels.width / kLanes>
HWY_INLINE auto find_tile(int64_t rows, int64_t vectors) {
  if constexpr (kRows > 1) {
    if (rows < kRows) {
      return find_tile<Tile, kRows - 1, kVectors>(rows, vectors);
    }
  }
  if constexpr (kVectors > 1) {
    if (vectors < kVectors) {
      return find_tile<Tile, kRows, kVectors - 1>(rows, vectors);
    }
  }
  return &repeat_tile<kRows, kVectors, Tile>;
}

// Calls `tile<kRows, kVectors>(row, count)` for each run of tiles down a panel. They differ by one
// row at most: a last tile of one or two rows would starve the multipliers.
template <class Tile>
HWY_INLINE void for_each_tile(Extent extent, const Tile& tile) {
  const int64_t vectors = ceil_divide(extent.columns, kLanes);
  const int64_t tiles = ceil_divide(extent.rows, kernels::kTileRows);
  if (tiles == 0 || vectors == 0) {
    return;
  }
  int64_t height = kernels::kTileRows;
  while (height * tiles > extent.rows) {
    --height;
  }
  const int64_t taller = extent.rows - (height * tiles);
  if (taller > 0) {
    find_tile<Tile>(height + 1, vectors)(tile, 0, taller);
  }
  find_tile<Tile>(height, vectors)(tile, taller * (height + 1), tiles - taller);
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
#endif

// The frame of Winograd's transforms, for floats and integers. Like Highway's own, this header is
// read once in every pass.
#if defined(TRIVET_WINOGRAD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRIVET_WINOGRAD_INL_H
#undef TRIVET_WINOGRAD_INL_H
#else
#define TRIVET_WINOGRAD_INL_H
#endif

#include "simd/highway/vectors-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {

// Takes `transform` down each column of load(row, column), and then along each row into
// store(row, column, vector).
template <int kFrom, int kTo, class Load, class Transform, class Store>
HWY_INLINE void along_both_axes(const Load& load, const Transform& transform, const Store& store) {
  using Lanes = decltype(load(0, 0));
  Lanes columns[kFrom][kTo];
  Lanes line[kFrom];
  TRIVET_UNROLLED
  for (int column = 0; column < kFrom; ++column) {
    TRIVET_UNROLLED
    for (int row = 0; row < kFrom; ++row) {
      line[row] = load(row, column);
    }
    transform(line, columns[column]);
  }
  TRIVET_UNROLLED
  for (int row = 0; row < kTo; ++row) {
    TRIVET_UNROLLED
    for (int column = 0; column < kFrom; ++column) {
      line[column] = columns[column][row];
    }
    Lanes result[kTo];
    transform(line, result);
    TRIVET_UNROLLED
    for (int column = 0; column < kTo; ++column) {
      store(row, column, result[column]);
    }
  }
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
#endif

// What comes before and after an integer product: staging its data, and delivering its sums.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/highway/integer_staging.cpp"
#include <hwy/foreach_target.h>

#include "simd/highway/integers-inl.h"
#include "simd/highway/tiles-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {
namespace {

using kernels::Destination;
using kernels::Patches;

void stage(Factors factors, ConstByteRows x, uint8_t flip, ByteRows y, Extent extent) {
  for (int64_t row = 0; row < extent.rows; ++row) {
    if (bytes_of(factors) == 1) {
      for (int64_t c = 0; c < extent.columns; c += kByteLanes) {
        const int64_t count = extent.columns - c;
        store_up_to(load_up_to(kBytes, x[row] + c, count) ^ hn::Set(kBytes, flip), kBytes,
                    y[row] + c, count);
      }
      continue;
    }
    for (int64_t c = 0; c < extent.columns; c += kByteLanes / 2) {
      const int64_t count = extent.columns - c;
      store_up_to(words_up_to(x[row] + c, flip, count), kWords,
                  reinterpret_cast<int16_t*>(y[row]) + c, count);
    }
  }
}

template <class D>
HWY_INLINE void sum_patches_in(D d, const Patches& patches, int64_t rows, int32_t* sums) {
  constexpr hn::Repartition<uint64_t, D> kTotals;
  constexpr auto kStep = static_cast<int64_t>(hn::MaxLanes(D()));
  // The lanes past a run's end are flipped too.
  const int64_t excess =
      patches.flip * patches.run_count * (round_up(patches.run_bytes, kStep) - patches.run_bytes);
  const auto flip = hn::Set(d, patches.flip);
  for (int64_t row = 0; row < rows; ++row) {
    auto totals = hn::Zero(kTotals);
    for (int64_t run = 0; run < patches.run_count; ++run) {
      const uint8_t* data = patches.data + patches.rows[row] + patches.runs[run];
      for (int64_t i = 0; i < patches.run_bytes; i += kStep) {
        totals += hn::SumsOf8(load_up_to(d, data + i, patches.run_bytes - i) ^ flip);
      }
    }
    sums[row] = static_cast<int32_t>(hn::GetLane(hn::SumOfLanes(kTotals, totals)) - excess);
  }
}

void sum_patches(const Patches& patches, int64_t rows, int32_t* sums) {
  if (patches.run_bytes <= kByteLanes) {  // adding up a wide vector would take longer than the rest
    sum_patches_in(hn::Full128<uint8_t>(), patches, rows, sums);
  } else {
    sum_patches_in(kBytes, patches, rows, sums);
  }
}

// Narrow rows are packed several at a time, since packing costs the same for a part of a vector.
template <int kVectors>
void deliver_bytes(RowsOf<const int32_t> sums, Extent extent, const Destination& destination) {
  constexpr int kRows = 4 / kVectors;
  const Requantizer requantizer(destination.levels);
  const ByteRows y{reinterpret_cast<uint8_t*>(destination.data), destination.stride};
  Vector multipliers[kVectors];
  across<1, kVectors>([&](int /*row*/, int v) TRIVET_INLINED {
    multipliers[v] =
        load_up_to(kFloats, destination.multipliers + (v * kLanes), extent.columns - (v * kLanes));
  });

  int64_t row = 0;
  const auto in_groups = [&]<int kGroup>(const auto& store) TRIVET_INLINED {
    for (; row + kGroup <= extent.rows; row += kGroup) {
      Ints steps[kGroup * kVectors];
      across<kGroup, kVectors>([&](int r, int v) TRIVET_INLINED {
        steps[(r * kVectors) + v] =
            requantizer(load_lanes(sums[row + r] + (v * kLanes)), multipliers[v]);
      });
      store(steps);
    }
  };
  const bool whole = extent.columns == kVectors * kLanes;
  if (whole && (kRows == 1 || y.stride == extent.columns)) {
    in_groups.template operator()<kRows>([&](const auto& steps) TRIVET_INLINED {
      requantizer.store(steps, y[row], kRows * kVectors * kLanes);
    });
  } else if constexpr (kRows > 1) {
    in_groups.template operator()<kRows>([&](const auto& steps) TRIVET_INLINED {
      requantizer.store_rows<kRows>(steps, y.from(row), {kRows, extent.columns});
    });
  }
  in_groups.template operator()<1>(
      [&](const auto& steps) TRIVET_INLINED { requantizer.store(steps, y[row], extent.columns); });
}

}  // namespace

void deliver(RowsOf<const int32_t> sums, Extent extent, const Destination& destination) {
  if (destination.multipliers != nullptr) {
    static constexpr std::array kByWidth = {deliver_bytes<1>, deliver_bytes<2>, deliver_bytes<3>,
                                            deliver_bytes<4>};
    for (int64_t c = 0; c < extent.columns; c += kByteLanes) {
      const int64_t columns = lesser(extent.columns - c, kByteLanes);
      kByWidth[(columns - 1) / kLanes](sums.from(0, c), {extent.rows, columns},
                                       destination.from(0, c));
    }
    return;
  }
  const RowsOf<int32_t> y{reinterpret_cast<int32_t*>(destination.data), destination.stride};
  for (int64_t row = 0; row < extent.rows; ++row) {
    for_each_vector(extent.columns, [&](int64_t c, auto lanes) TRIVET_INLINED {
      lanes.store(load_lanes(sums[row] + c), kInts, y[row] + c);
    });
  }
}

void add_integer_staging(kernels::IntegerMicroKernels& table) {
  table.stage = stage;
  table.sum_patches = sum_patches;
  table.deliver = deliver;
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

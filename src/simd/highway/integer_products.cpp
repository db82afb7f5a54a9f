// The integer product's micro-kernel: a tile of sums in registers, over one panel after another.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/highway/integer_products.cpp"
#include <hwy/foreach_target.h>

#include "simd/highway/integers-inl.h"
#include "simd/highway/tiles-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {
namespace {

using kernels::IntegerProduct;
using kernels::Patches;

// Some rows of a product, whose sums stay in the first-level cache until they are delivered.
struct Band {
  const IntegerProduct& product;
  const int64_t* starts;  // of the rows' patches
  RowsOf<int32_t> sums;
  Lookahead lookahead;
  int64_t column = 0;  // the first of the panel in hand
  const int8_t* panel = nullptr;
};

template <class Dot>
HWY_INLINE Ints load_weights(const int8_t* from) {
  if constexpr (Dot::kFactors == Factors::pair) {
    constexpr hn::Rebind<int8_t, hn::ScalableTag<int16_t>> kNarrow;
    return Dot::prepare(hn::BitCast(kInts, hn::PromoteTo(kWords, hn::LoadU(kNarrow, from))));
  } else {
    return Dot::prepare(load_lanes(from));
  }
}

template <class Lane>
HWY_INLINE auto repeat_lane(const uint8_t* from) {
  Lane lane = 0;
  std::memcpy(&lane, from, sizeof(lane));
  return hn::Set(hn::ScalableTag<Lane>(), lane);
}

HWY_INLINE Ints offsets_of(const Band& band, int vector) {
  const int32_t* offsets = band.product.offsets;
  return offsets != nullptr ? load_lanes(offsets + band.column + (vector * kLanes))
                            : hn::Zero(kInts);
}

// Calls `visit(offset within each patch, weights)` down the panel. One row reads its weights as
// fast as they can come, so fetching others meanwhile would only hold it up.
template <Factors kFactors, int kRows, int kVectors, class Visit>
HWY_INLINE void for_each_step(const Band& band, Lookahead& lookahead, const Visit& visit) {
  constexpr int64_t kDataBytes = count_of(kFactors) * bytes_of(kFactors);
  constexpr int64_t kWeightBytes =
      kVectors * kLanes * count_of(kFactors) * weight_bytes_of(kFactors);
  const Patches& patches = band.product.a;
  const int8_t* b = band.panel;
  for (const int64_t *run = patches.runs, *last = run + patches.run_count; run < last; ++run) {
    for (int64_t i = *run, end = i + patches.run_bytes; i < end; i += kDataBytes) {
      if constexpr (kRows > 1) {
        lookahead.advance();
      }
      visit(i, step(b, kWeightBytes));
    }
  }
}

template <class Dot, int kRows, int kVectors>
HWY_INLINE void add_spills(const Band& band, const uint8_t* (&a)[kRows],
                           Ints (&sums)[kRows][kVectors]) {
  const IntegerProduct& product = band.product;
  const kernels::Spills& spills = product.spills;
  const int32_t* starts = spills.starts + (band.column / kLanes);
  TRIVET_UNROLLED
  for (int v = 0; v < kVectors; ++v) {
    for (int64_t i = starts[v], end = starts[v + 1]; i < end; ++i) {
      const int64_t offset = product.a.runs[spills.places[i].run] + spills.places[i].offset;
      const Ints weights = load_lanes(spills.weights + (i * kByteLanes));
      TRIVET_UNROLLED
      for (int r = 0; r < kRows; ++r) {
        sums[r][v] = Dot::add(sums[r][v], repeat_lane<int32_t>(a[r] + offset), weights);
      }
    }
  }
}

template <class Dot, int kRows, int kVectors>
HWY_INLINE void multiply_lanes(const Band& band, Lookahead& lookahead, const uint8_t* (&a)[kRows],
                               Ints (&sums)[kRows][kVectors]) {
  constexpr Factors kFactors = Dot::kFactors;
  constexpr int64_t kVectorBytes = kLanes * count_of(kFactors) * weight_bytes_of(kFactors);
  across<1, kVectors>([&](int /*row*/, int v) TRIVET_INLINED {
    const Ints offsets = offsets_of(band, v);
    across<kRows, 1>([&](int r, int /*vector*/) TRIVET_INLINED { sums[r][v] = offsets; });
  });
  for_each_step<kFactors, kRows, kVectors>(
      band, lookahead, [&](int64_t i, const int8_t* b) TRIVET_INLINED {
        Ints weights[kVectors];
        TRIVET_UNROLLED
        for (int v = 0; v < kVectors; ++v) {
          weights[v] = load_weights<Dot>(b + (v * kVectorBytes));
        }
        TRIVET_UNROLLED
        for (int r = 0; r < kRows; ++r) {
          const Ints data = Dot::prepare(repeat_lane<int32_t>(a[r] + i));
          TRIVET_UNROLLED
          for (int v = 0; v < kVectors; ++v) {
            sums[r][v] = Dot::add(sums[r][v], data, weights[v]);
          }
        }
      });
  if constexpr (HWY_ARCH_X86 && kFactors == Factors::quad) {
    if (band.product.spills.starts != nullptr) {
      add_spills<Dot>(band, a, sums);
    }
  }
}

// A vector holds two rows by two columns, until the end. An odd row is paired with itself.
template <class Dot, int kRows, int kVectors>
HWY_INLINE void multiply_squares(const Band& band, Lookahead& lookahead, const uint8_t* (&a)[kRows],
                                 Ints (&sums)[kRows][kVectors]) {
  constexpr int kPairs = (kRows + 1) / 2;
  constexpr hn::ScalableTag<int64_t> kOctets;
  Ints squares[kPairs][2 * kVectors];
  across<kPairs, 2 * kVectors>([&](int p, int v)
                                   TRIVET_INLINED { squares[p][v] = hn::Zero(kInts); });
  for_each_step<Dot::kFactors, kRows, kVectors>(
      band, lookahead, [&](int64_t i, const int8_t* b) TRIVET_INLINED {
        Ints data[kPairs];
        TRIVET_UNROLLED
        for (int p = 0; p < kPairs; ++p) {
          const auto upper = repeat_lane<int64_t>(a[2 * p] + i);
          const auto lower = repeat_lane<int64_t>(a[lesser((2 * p) + 1, kRows - 1)] + i);
          data[p] = hn::BitCast(kInts, hn::InterleaveLower(kOctets, upper, lower));
        }
        across<2 * kVectors, kPairs>([&](int v, int p) TRIVET_INLINED {
          squares[p][v] = Dot::add(squares[p][v], data[p], load_lanes(b + (v * kByteLanes)));
        });
      });
  across<kRows, kVectors>([&](int r, int v) TRIVET_INLINED {
    const auto left = hn::BitCast(kOctets, squares[r / 2][2 * v]);
    const auto right = hn::BitCast(kOctets, squares[r / 2][(2 * v) + 1]);
    sums[r][v] = offsets_of(band, v) +
                 hn::BitCast(kInts, r % 2 == 0 ? hn::InterleaveLower(kOctets, left, right)
                                               : hn::InterleaveUpper(kOctets, left, right));
  });
}

template <class Dot, int kRows, int kVectors>
HWY_INLINE void multiply_tiles(Band& band, int64_t row, int64_t count) {
  const IntegerProduct& product = band.product;
  RowsOf<int32_t> to{band.sums[row] + band.column, band.sums.stride};
  Lookahead lookahead = band.lookahead;
  for (const int64_t* starts = band.starts + row; count > 0; --count, starts += kRows) {
    const uint8_t* a[kRows];
    across<kRows, 1>([&](int r, int) TRIVET_INLINED { a[r] = product.a.data + starts[r]; });
    Ints sums[kRows][kVectors];
    if constexpr (Dot::kFactors == Factors::octet) {
      multiply_squares<Dot>(band, lookahead, a, sums);
    } else {
      multiply_lanes<Dot>(band, lookahead, a, sums);
    }
    TRIVET_UNROLLED
    for (int r = 0; r < kRows; ++r) {
      int32_t* own = step(to.data, to.stride);
      across<1, kVectors>(
          [&](int, int v) TRIVET_INLINED { hn::StoreU(sums[r][v], kInts, own + (v * kLanes)); });
    }
  }
  band.lookahead = lookahead;
}

template <class Dot>
void multiply_band(Band& band, Extent extent) {
  const auto tiles = [&band]<int kRows, int kVectors>(int64_t row, int64_t count)
                         TRIVET_INLINED { multiply_tiles<Dot, kRows, kVectors>(band, row, count); };
  const int64_t panel_bytes = kPanels.width * band.product.column_bytes();
  band.panel = band.product.b;
  for (band.column = 0; band.column < extent.columns; band.column += kPanels.width) {
    for_each_tile({extent.rows, lesser<int64_t>(extent.columns - band.column, kPanels.width)},
                  tiles);
    band.panel += panel_bytes;
  }
}

void correct(const kernels::Correction& correction, int64_t first, RowsOf<int32_t> sums,
             Extent extent) {
  for (int64_t c = 0; c < extent.columns; c += kLanes) {
    const bool scaled = correction.columns != nullptr;
    const Ints factors = scaled ? load_lanes(correction.columns + c) : hn::Zero(kInts);
    for (int64_t row = 0; row < extent.rows; ++row) {
      const Ints amount = hn::Set(kInts, correction.rows[first + row]);
      hn::StoreU(load_lanes(sums[row] + c) + (scaled ? amount * factors : amount), kInts,
                 sums[row] + c);
    }
  }
}

template <bool kVnni>
void multiply_panels(const IntegerProduct& product) {
  constexpr int64_t kBandRows = 8 * kernels::kTileRows;
  constexpr int64_t kMostSums = (kBandRows + kernels::kTileRows) * IntegerProduct::kMostColumns;
  static_assert(kMostSums >= IntegerProduct::kMostColumnsOfOneRow);
  HWY_ALIGN int32_t pending[kMostSums];
  const auto [rows, columns] = product.extent;
  const int64_t width = kPanels.padded(columns);
  const int64_t tiles =
      ceil_divide(rows, kernels::kTileRows) * ceil_divide<int64_t>(columns, kPanels.width);
  Band band{.product = product,
            .lookahead = {product.b + (width * product.column_bytes()), product.next_bytes,
                          tiles * product.steps()}};
  const bool direct = product.c.multipliers == nullptr && columns == width;
  for (int64_t first = 0; first < rows;) {
    // The last band takes in a remainder that would make a poor tile.
    const bool last = rows - first <= kBandRows + kernels::kTileRows;
    const Extent extent{last ? rows - first : kBandRows, columns};
    const kernels::Destination c = product.c.from(first, 0);
    band.starts = product.a.rows + first;
    band.sums = direct ? RowsOf<int32_t>{reinterpret_cast<int32_t*>(c.data), c.stride}
                       : RowsOf<int32_t>{pending, width};
    with_dot<kVnni>(product.factors,
                    [&]<class Dot>(Dot) TRIVET_INLINED { multiply_band<Dot>(band, extent); });
    for (const kernels::Correction& correction : product.corrections) {
      if (correction.rows != nullptr) {
        correct(correction, first, band.sums, extent);
      }
    }
    if (!direct) {
      deliver(band.sums, extent, c);
    }
    first += extent.rows;
  }
}

}  // namespace

void add_integer_products(kernels::IntegerMicroKernels& table, InstructionSet set) {
  // NOLINTNEXTLINE(misc-redundant-expression): the two are the same on Arm.
  table.multiply_panels = has_vnni(set) ? multiply_panels<HWY_ARCH_X86> : multiply_panels<false>;
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

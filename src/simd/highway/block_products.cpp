// Products of rounded rows with codes. One row meets the codes as they stream from memory. For
// more, a panel is unpacked into the first-level cache, and tiles of sums pass over it.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/highway/block_products.cpp"
#include <hwy/foreach_target.h>

#include "simd/arm/code_dot-inl.h"
#include "simd/highway/blocks-inl.h"
#include "simd/highway/tiles-inl.h"
#include "simd/x86/code_dot-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {
namespace {

using kernels::BlockPanel;
using kernels::BlockProduct;
using kernels::RoundedRun;

// Each sum takes two registers, an integer and a float. AVX2 keeps only the first there.
constexpr int kTileVectors = kLanes == kStrip ? 2 : kStripVectors;
constexpr int kTileRows = kLanes == 16 ? 6 : kLanes == 8 ? 4 : 3;
constexpr int kTileStrips = kTileVectors / kStripVectors;

HWY_INLINE Ints step_of(const RoundedRun& run, int step) {
  return hn::Set(kInts, kernels::read_as<int32_t>(&run.codes[4 * step]));
}

HWY_INLINE Vector add_group(Vector sums, Ints products, Vector scales, const RoundedRun& run) {
  return hn::MulAdd(hn::ConvertTo(kFloats, products), scales * splat(run.scale), sums);
}

template <class Dot, Codes kCodes>
HWY_NOINLINE void multiply_row(const BlockProduct& product) {
  const BlockPanel panel = product.panel;
  const RoundedRun* runs = product.rows.data;
  for (int64_t strip = 0; strip < panel.count; ++strip) {
    float* results = product.sums.data + (strip * kStrip);
    Vector sums[kStripVectors];
    across<1, kStripVectors>(
        [&](int, int v) TRIVET_INLINED { sums[v] = AllLanes::load(results + (v * kLanes)); });
    const auto add = [&]<class Group>(const Group& group, int64_t number) TRIVET_INLINED {
      constexpr int kLines = Group::kWithinRun == 0 ? Group::kFormat.bits() + 1 : 0;
      TRIVET_UNROLLED
      for (int line = 0; line < kLines; ++line) {
        fetch_ahead(group.run + (line * BlockFormat::kLine));
      }
      const RoundedRun& run = runs[number];
      const int32_t start = run.starts[Group::kWithinRun];
      across<1, kStripVectors>([&](int, int v) TRIVET_INLINED {
        Ints products = Dot::begin(start);
        for_each_constant<Group::kSteps>([&]<int kStep>() TRIVET_INLINED {
          products = Dot::add(products, Dot::prepare(group.template codes<kStep>(v)),
                              step_of(run, Group::kFirstStep + kStep));
        });
        sums[v] = add_group(sums[v], Dot::end(products, start), group.scales[v], run);
        if (panel.format.offsets) {
          sums[v] = hn::MulAdd(group.offsets[v], splat(run.sums[Group::kWithinRun]), sums[v]);
        }
      });
    };
    for_each_group<kCodes>(panel.format, panel.strips[strip], panel.blocks, add);
    across<1, kStripVectors>(
        [&](int, int v) TRIVET_INLINED { AllLanes::store(sums[v], results + (v * kLanes)); });
  }
}

// A tile's columns, for one group of kSteps.
template <int kSteps>
struct Unpacked {
  static constexpr int kInARun = kRunSteps / kSteps;

  Ints codes[kSteps][kTileVectors];
  Vector scales[kTileVectors];
  Vector offsets[kTileVectors];

  HWY_INLINE Unpacked() {}  // NOLINT(modernize-use-equals-default): as StripScales'
};

// Where a tile's vectors lie among the sums. A strip that is lacking repeats the one before, as do
// rows, so that there is only one shape of tile.
struct TileColumns {
  float* first;
  int64_t step;
};

template <class Dot, int kSteps, bool kOffsets>
HWY_INLINE void add_unpacked(const Unpacked<kSteps>& group, int index,
                             const RoundedRun* const (&runs)[kTileRows],
                             Vector (&sums)[kTileRows][kTileVectors]) {
  Ints products[kTileRows][kTileVectors];
  across<kTileRows, kTileVectors>(
      [&](int r, int v) TRIVET_INLINED { products[r][v] = Dot::begin(runs[r]->starts[index]); });
  // Where a step takes several instructions, a loop costs nothing and spares much code.
  constexpr int kAtOnce = Dot::kIsOneInstruction ? kSteps : 1;
#pragma GCC unroll 1
  for (int first = 0; first < kSteps; first += kAtOnce) {
    TRIVET_UNROLLED
    for (int step = first; step < first + kAtOnce; ++step) {
      across<kTileRows, kTileVectors>([&](int r, int v) TRIVET_INLINED {
        products[r][v] = Dot::add(products[r][v], group.codes[step][v],
                                  step_of(*runs[r], (index * kSteps) + step));
      });
    }
  }
  across<kTileRows, kTileVectors>([&](int r, int v) TRIVET_INLINED {
    const RoundedRun& run = *runs[r];
    sums[r][v] =
        add_group(sums[r][v], Dot::end(products[r][v], run.starts[index]), group.scales[v], run);
    if constexpr (kOffsets) {
      sums[r][v] = hn::MulAdd(group.offsets[v], splat(run.sums[index]), sums[r][v]);
    }
  });
}

template <class Dot, int kSteps, bool kOffsets>
HWY_NOINLINE void multiply_tiles(const BlockProduct& product, const Unpacked<kSteps>* groups,
                                 TileColumns columns, const uint8_t* next) {
  const BlockPanel& panel = product.panel;
  const int64_t run_count = panel.blocks * panel.format.runs();
  const int64_t next_strip = panel.strips.stride;
  Lookahead lookahead(next, panel.blocks * panel.format.block_bytes(),
                      ceil_divide<int64_t>(product.row_count, kTileRows) * run_count);
  for (int64_t first = 0; first < product.row_count; first += kTileRows) {
    const auto row_of = [&](int r)
                            TRIVET_INLINED { return lesser(first + r, product.row_count - 1); };
    const auto sums_at = [&](int r, int v) TRIVET_INLINED {
      return columns.first + (row_of(r) * product.sums.stride) + (v * columns.step);
    };
    const RoundedRun* runs[kTileRows];
    Vector sums[kTileRows][kTileVectors];
    across<kTileRows, kTileVectors>([&](int r, int v) TRIVET_INLINED {
      runs[r] = product.rows[row_of(r)];
      sums[r][v] = AllLanes::load(sums_at(r, v));
    });
    const Unpacked<kSteps>* group = groups;
    for (int64_t count = run_count; count > 0; --count) {
      lookahead.advance<kTileStrips>(next_strip);
      TRIVET_UNROLLED
      for (int index = 0; index < Unpacked<kSteps>::kInARun; ++index) {
        add_unpacked<Dot, kSteps, kOffsets>(*group++, index, runs, sums);
      }
      across<kTileRows, 1>([&](int r, int) TRIVET_INLINED { ++runs[r]; });
    }
    across<kTileRows, kTileVectors>(
        [&](int r, int v) TRIVET_INLINED { AllLanes::store(sums[r][v], sums_at(r, v)); });
  }
}

template <class Dot, Codes kCodes>
HWY_NOINLINE void multiply_rows(const BlockProduct& product) {
  constexpr int kSteps = Group<kCodes, 0>::kSteps;
  constexpr int kInARun = Unpacked<kSteps>::kInARun;
  const BlockPanel panel = product.panel;
  Unpacked<kSteps> groups[BlockProduct::kMostRuns * kInARun];
  for (int64_t first = 0; first < panel.count; first += kTileStrips) {
#pragma GCC unroll 1
    for (int strip = 0; strip < kTileStrips; ++strip) {
      const auto unpack = [&]<class Group>(const Group& group, int64_t number) TRIVET_INLINED {
        Unpacked<kSteps>& to = groups[(number * kInARun) + Group::kWithinRun];
        across<1, kStripVectors>([&](int, int v) TRIVET_INLINED {
          for_each_constant<kSteps>([&]<int kStep>() TRIVET_INLINED {
            to.codes[kStep][strip + v] = Dot::prepare(group.template codes<kStep>(v));
          });
          to.scales[strip + v] = group.scales[v];
          to.offsets[strip + v] = group.offsets[v];
        });
      };
      for_each_group<kCodes>(panel.format, panel.strips[lesser(first + strip, panel.count - 1)],
                             panel.blocks, unpack);
    }
    const TileColumns columns{product.sums.data + (first * kStrip),
                              first + kTileStrips <= panel.count ? kLanes : 0};
    const uint8_t* next = product.next + (first * panel.strips.stride);
    (panel.format.offsets
         ? multiply_tiles<typename Dot::Steps, kSteps, true>
         : multiply_tiles<typename Dot::Steps, kSteps, false>)(product, groups, columns, next);
  }
}

template <bool kExtended>
void multiply(const BlockProduct& product) {
  with_codes(product.panel.format.codes, [&]<Codes kCodes>() TRIVET_INLINED {
    using Dot = CodeDot<kExtended, BlockFormat{kCodes}.code_bits()>;
    (product.row_count == 1 ? multiply_row<Dot, kCodes> : multiply_rows<Dot, kCodes>)(product);
  });
}

// As kernels::round_run, for a whole run.
HWY_INLINE void round_run(const float* x, int group, int32_t middle, RoundedRun& run) {
  constexpr int kVectors = kRun / kLanes;
  Ints magnitudes = hn::Zero(kInts);
  across<1, kVectors>([&](int, int v) TRIVET_INLINED {
    magnitudes = hn::Max(magnitudes, hn::BitCast(kInts, hn::Abs(AllLanes::load(x + (v * kLanes)))));
  });
  const auto largest = std::bit_cast<float>(hn::GetLane(hn::MaxOfLanes(kInts, magnitudes)));
  const Vector factor = splat(RoundedRun::factor_for(largest));
  run.scale = largest * (1.0F / 127);
  Ints halves[2] = {hn::Zero(kInts), hn::Zero(kInts)};
  across<1, kVectors>([&](int, int v) TRIVET_INLINED {
    constexpr hn::Rebind<int8_t, decltype(kInts)> kCodes;
    const Vector scaled = AllLanes::load(x + (v * kLanes)) * factor;
    const Ints codes = nearest_ints(hn::IfThenElseZero(factor > splat(0), scaled));
    hn::StoreU(hn::DemoteTo(kCodes, codes), kCodes, &run.codes[v * kLanes]);
    halves[2 * v / kVectors] += codes;
  });
  const auto total = [](Ints lanes)
                         TRIVET_INLINED { return hn::GetLane(hn::SumOfLanes(kInts, lanes)); };
  if (group == kRun) {
    run.note_sum(0, total(halves[0] + halves[1]), middle);
  } else {
    run.note_sum(0, total(halves[0]), middle);
    run.note_sum(1, total(halves[1]), middle);
  }
}

template <bool kExtended>
void round(const BlockFormat& format, const float* x, int64_t count, RoundedRun* y, int64_t runs) {
  const int group = format.group();
  const int32_t middle =
      format.middle() - (format.code_bits() == 8 ? CodeDot<kExtended, 8>::kBias : 0);
  for (int64_t run = 0; run < runs; ++run) {
    const int64_t first = lesser(run * kRun, count);
    const float* whole = x + first;
    float padded[kRun];
    if (count - first < kRun) {
      std::fill(std::copy(whole, x + count, padded), std::end(padded), 0);
      whole = padded;
    }
    round_run(whole, group, middle, y[run]);
  }
}

}  // namespace

void add_block_products(kernels::BlockMicroKernels& table, InstructionSet set) {
  table.round = has_code_dots(set) ? round<true> : round<false>;
  table.multiply = has_code_dots(set) ? multiply<true> : multiply<false>;
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

// The matrix-product micro-kernel: a tile of sums in registers, over one panel.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/highway/products.cpp"
#include <hwy/foreach_target.h>

#include "simd/arm/instructions-inl.h"
#include "simd/highway/tiles-inl.h"
#include "simd/x86/instructions-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {
namespace {

using kernels::PanelProduct;

constexpr int64_t kLineFloats = 16;

// Calls `visit(row, vector, address, lanes)` over a tile, of which only the last vector can be
// partial.
template <int kRows, int kVectors, class T, class Visit>
HWY_INLINE void across_rows(RowsOf<T> rows, FirstLanes last, const Visit& visit) {
  const auto with = [&](auto last_lanes) TRIVET_INLINED {
    TRIVET_UNROLLED
    for (int r = 0; r < kRows; ++r) {
      T* row = step(rows.data, rows.stride);
      across<1, kVectors - 1>([&](int, int v)
                                  TRIVET_INLINED { visit(r, v, row + (v * kLanes), AllLanes{}); });
      visit(r, kVectors - 1, row + ((kVectors - 1) * kLanes), last_lanes);
    }
  };
  last.count == kLanes ? with(AllLanes{}) : with(last);
}

template <bool kBf16, int kRows, int kVectors>
HWY_INLINE void add_terms(const PanelProduct& product, ConstRows a, Lookahead& lookahead,
                          Vector (&sums)[kRows][kVectors]) {
  const float* b_run = product.b.data;
  const int64_t b_stride = product.b.stride;
  for (int64_t runs = product.runs.count; runs > 0; --runs) {
    // The rows' ends, so that one index both reads them and counts.
    const float* ends[kRows];
    const float* end = a.data + product.depth;
    across<kRows, 1>([&](int r, int) TRIVET_INLINED { ends[r] = step(end, a.stride); });
    const float* b = b_run;
    for (int64_t k = -product.depth; k < 0; ++k, b += b_stride) {
      lookahead.advance();
      Vector weights[kVectors];
      across<1, kVectors>([&](int, int v)
                              TRIVET_INLINED { weights[v] = AllLanes::load(b + (v * kLanes)); });
      TRIVET_UNROLLED
      for (int r = 0; r < kRows; ++r) {
        const Vector factor = splat(ends[r][k]);
        TRIVET_UNROLLED
        for (int v = 0; v < kVectors; ++v) {
          sums[r][v] = kBf16 ? add_bf16_products(sums[r][v], factor, weights[v])
                             : hn::MulAdd(factor, weights[v], sums[r][v]);
        }
      }
    }
    a.data += product.runs.a_stride;
    b_run += product.runs.b_rows * b_stride;
  }
}

// What the tiles of one call share.
struct Panel {
  const PanelProduct& product;
  Lookahead lookahead;
  bool clamps;
  const float* bias;  // in whole vectors
};

template <bool kBf16, int kRows, int kVectors>
HWY_INLINE void multiply_tiles(Panel& panel, int64_t row, int64_t count) {
  const PanelProduct& product = panel.product;
  const FirstLanes last{product.extent.columns - ((kVectors - 1) * kLanes)};
  ConstRows a{product.a[row], product.a.stride};
  ConstRows addend = product.addend.from(row);
  Rows c{product.c[row], product.c.stride};
  Lookahead lookahead = panel.lookahead;
  for (; count > 0; --count) {
    // What the tile ends on is far from the cache, and has the whole loop in which to arrive.
    across_rows<kRows, kVectors>(addend.data != nullptr ? addend : c, {kLanes},
                                 [](int, int v, const float* address, auto) TRIVET_INLINED {
                                   if (v * kLanes % kLineFloats == 0) {
                                     __builtin_prefetch(address);
                                   }
                                 });
    Vector sums[kRows][kVectors];
    across<kRows, kVectors>([&](int r, int v) TRIVET_INLINED {
      sums[r][v] = AllLanes::load(panel.bias + (v * kLanes));
    });
    add_terms<kBf16>(product, a, lookahead, sums);
    if (addend.data != nullptr) {
      across_rows<kRows, kVectors>(addend, last,
                                   [&](int r, int v, const float* address, auto lanes)
                                       TRIVET_INLINED { sums[r][v] += lanes.load(address); });
      addend.data = addend[kRows];
    }
    if (panel.clamps) {
      const Vector low = splat(product.clamp.low);
      const Vector high = splat(product.clamp.high);
      across<kRows, kVectors>([&](int r, int v)
                                  TRIVET_INLINED { sums[r][v] = clamp(sums[r][v], low, high); });
    }
    across_rows<kRows, kVectors>(c, last,
                                 [&](int r, int v, float* address, auto lanes)
                                     TRIVET_INLINED { lanes.store(sums[r][v], address); });
    a.data = a[kRows];
    c.data = c[kRows];
  }
  panel.lookahead = lookahead;
}

template <bool kBf16>
void multiply_panel(const PanelProduct& product) {
  const auto [rows, columns] = product.extent;
  HWY_ALIGN float bias[kPanels.width];
  for (int64_t c = 0; c < columns; c += kLanes) {
    AllLanes::store(
        product.bias != nullptr ? load_up_to(kFloats, product.bias + c, columns - c) : splat(0),
        bias + c);
  }
  Panel panel{
      .product = product,
      .lookahead = {product.next != nullptr ? product.next : product.b.data,
                    product.next_count * int64_t{sizeof(float)},
                    ceil_divide(rows, kernels::kTileRows) * product.runs.count * product.depth},
      .clamps =
          product.clamp.low != -kernels::kInfinity || product.clamp.high != kernels::kInfinity,
      .bias = bias};
  for_each_tile(product.extent,
                [&panel]<int kRows, int kVectors>(int64_t row, int64_t count)
                    TRIVET_INLINED { multiply_tiles<kBf16, kRows, kVectors>(panel, row, count); });
}

void pair_columns(ConstRows x, Rows y, Extent extent) {
  for (int64_t row = 0; row < extent.rows; ++row) {
    for (int64_t c = 0; c < extent.columns; c += kLanes) {
      const int64_t count = extent.columns - c;
      store_up_to(to_bf16(load_up_to(kFloats, x[row] + c, count)), kHalves,
                  reinterpret_cast<uint16_t*>(y[row]) + c, round_up<int64_t>(count, 2));
    }
  }
}

void pair_rows(ConstRows x, Rows y, Extent extent) {
  for (int64_t row = 0; row < extent.rows; row += 2) {
    for_each_vector(extent.columns, [&](int64_t c, auto lanes) TRIVET_INLINED {
      const auto half = [&](int64_t r) TRIVET_INLINED {
        return r < extent.rows ? hn::PromoteTo(kInts, to_bf16(lanes.load(x[r] + c)))
                               : hn::Zero(kInts);
      };
      lanes.store(hn::BitCast(kFloats, half(row) | hn::ShiftLeft<16>(half(row + 1))),
                  y[row / 2] + c);
    });
  }
}

}  // namespace

void add_products(kernels::MicroKernels& table, InstructionSet set) {
  table.multiply_panel = multiply_panel<false>;
  if (kHasBf16Pass && traits_of(set).bf16) {
    table.multiply_panel = [](const PanelProduct& product) {
      (product.bf16 ? multiply_panel<kHasBf16Pass> : multiply_panel<false>)(product);
    };
    table.pair_columns = pair_columns;
    table.pair_rows = pair_rows;
  }
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

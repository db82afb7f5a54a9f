// Sums, products and pooling of bytes, and the steps of resizing and softmax.
#include "simd/hexagon/micro_kernels.h"
#include "simd/hexagon/rounding.h"

namespace trivet::hvx {
namespace {

using kernels::ByteCombination;
using kernels::BytePooling;
using kernels::ByteRows;
using kernels::ByteTerm;
using kernels::Extent;
using kernels::Weighted;

void blend(Weighted a, Weighted b, int32_t* y, int64_t size) {
  for_each_block<1>(size, [&]<int>(int first, int count) {
    const auto term = [&](Weighted x) {
      return x.values != nullptr ? load_lanes<1>(x.values + first, count)[0] * x.weight : Vector{};
    };
    store_lanes<1>(y + first, {term(a) + term(b)}, count);
  });
}

void requantize(const int32_t* sums, int32_t offset, float multiplier, Levels levels, uint8_t* y,
                int64_t size) {
  if (!are_bytes(levels)) {
    return kernels::plain_integer_micro_kernels().requantize(sums, offset, multiplier, levels, y,
                                                             size);
  }
  const Requantizer requantizer(multiplier, levels);
  for_each_block<4>(size, [&]<int kVectors>(int first, int count) {
    const Lanes<kVectors> lanes = load_lanes<kVectors>(sums + first, count);
    const auto sum = [&](int i) { return lanes[i] + offset; };
    store_first(y + first, requantizer.bytes<kVectors>(sum), count);
  });
}

// A lane for each of so many columns from `first` on.
[[gnu::always_inline]] inline Lanes<4> load_term(const ByteTerm& term, int row, int first,
                                                 int count) {
  const uint8_t* x = term.bytes.rows[row];
  const Vector bytes = term.bytes.repeated ? splat_byte(*x) : load_first(x + first, count);
  Lanes<4> lanes = widen(bytes ^ splat_byte(term.flip));
  const uint32_t weights = (term.weight & 0xffff) * 0x10001U;  // for even lanes and odd
  unrolled<4>([&](int i) { lanes[i] = Q6_Vw_vmpyi_VwRh(lanes[i] - term.zero_point, weights); });
  return lanes;
}

template <class Join>
void combine_with(const ByteCombination& job, ByteRows y, Extent extent, const Join& join) {
  const Requantizer requantizer(job.multiplier, job.levels);
  for (int row = 0; row < extent.rows; ++row) {
    for_each_block<4>(extent.columns, [&]<int kVectors>(int first, int count) {
      const Lanes<4> a = load_term(job.a, row, first, count);
      const Lanes<4> b = load_term(job.b, row, first, count);
      const auto sum = [&](int i) { return join(a[i], b[i]); };
      store_first(y[row] + first, requantizer.bytes<kVectors>(sum), count);
    });
  }
}

void combine(const ByteCombination& job, ByteRows y, Extent extent) {
  if (!are_bytes(job.levels)) {
    kernels::plain_integer_micro_kernels().combine(job, y, extent);
  } else if (job.product) {
    combine_with(job, y, extent, [](Vector a, Vector b) { return a * b; });
  } else {
    combine_with(job, y, extent, [](Vector a, Vector b) { return a + b; });
  }
}

// Calls `visit` with so many channels from `first` on, flipped, of each pixel of a window.
template <class Visit>
void for_each_pixel(const BytePooling& job, int window, int first, int count, const Visit& visit) {
  const Vector flips = splat_byte(job.flip);
  const kernels::ConstByteRows input = job.input.from(0, (window * job.windows.step) + first);
  const int columns = job.grid.columns;
  for (int row = 0; row < job.grid.rows; ++row) {
    const uint8_t* pixel = input[row];
    for (int column = 0; column < columns; ++column, pixel += job.pixel_stride) {
      visit(load_first(pixel, count) ^ flips);
    }
  }
}

void pool_maxima(const BytePooling& job) {
  for (int window = 0; window < job.windows.count; ++window) {
    uint8_t* y = job.output + (window * job.channels);
    for_each_vector(job.channels, [&](int first, int count) {
      Vector best = {};
      for_each_pixel(job, window, first, count,
                     [&](Vector bytes) { best = Q6_Vub_vmax_VubVub(best, bytes); });
      store_first(y + first, best ^ splat_byte(job.flip), count);
    });
  }
}

void pool_sums(const BytePooling& job) {
  const Requantizer requantizer(job.multiplier, job.levels);
  for (int window = 0; window < job.windows.count; ++window) {
    uint8_t* y = job.output + (window * job.channels);
    for_each_block<4>(job.channels, [&]<int kVectors>(int first, int count) {
      Lanes<kVectors> totals = {};
      for_each_pixel(job, window, first, count, [&](Vector bytes) {
        const Lanes<4> lanes = widen(bytes);
        unrolled<kVectors>([&](int i) { totals[i] += lanes[i]; });
      });
      const auto sum = [&](int i) { return totals[i] + job.offset; };
      store_first(y + first, requantizer.bytes<kVectors>(sum), count);
    });
  }
}

void pool(const BytePooling& job) {
  if (job.maximum) {
    pool_maxima(job);
  } else if (are_bytes(job.levels)) {
    pool_sums(job);
  } else {
    kernels::plain_integer_micro_kernels().pool(job);
  }
}

}  // namespace

void add_elementwise(kernels::MicroKernels& micro) {
  micro.integer.blend = blend;
  micro.integer.requantize = requantize;
  micro.integer.combine = combine;
  micro.integer.pool = pool;
}

}  // namespace trivet::hvx

// Depthwise convolution, over lanes that hold one channel of neighbouring rows.
#include "simd/hexagon/micro_kernels.h"
#include "simd/hexagon/rounding.h"

namespace trivet::hvx {
namespace {

using kernels::Factors;
using kernels::IntegerDepthwiseRow;
using kernels::Interleaving;

// A lane for each byte of four rows.
Lanes<4> interleaved(const std::array<Vector, 4>& rows) {
  const VectorPair lower = Q6_W_vshuff_VVR(rows[1], rows[0], -1);
  const VectorPair upper = Q6_W_vshuff_VVR(rows[3], rows[2], -1);
  const VectorPair first = Q6_W_vshuff_VVR(Q6_V_lo_W(upper), Q6_V_lo_W(lower), -2);
  const VectorPair second = Q6_W_vshuff_VVR(Q6_V_hi_W(upper), Q6_V_hi_W(lower), -2);
  return {Q6_V_lo_W(first), Q6_V_hi_W(first), Q6_V_lo_W(second), Q6_V_hi_W(second)};
}

// It stores whole vectors. What they put past their lanes is overwritten next, or is padding.
void interleave(const Interleaving& job) {
  const Vector flips = splat_byte(job.flip);
  const Vector fill = splat(std::bit_cast<uint32_t>(job.fill));
  uint32_t* next = job.lanes;
  const auto pad = [&](int count) {
    for (int lane = 0; lane < count; lane += kLanes) {
      store(next + lane, fill);
    }
    next += count;
  };
  for (int line = 0; line < job.lines.count; ++line) {
    const int start = line * job.lines.step;
    pad(job.before);
    for_each_block<4>(job.columns, [&]<int kVectors>(int first, int count) {
      std::array<Vector, 4> rows;
      unrolled<4>([&](int row) {
        rows[row] = job.rows[row] != nullptr
                        ? load_first(job.rows[row] + start + first, count) ^ flips
                        : splat_byte(job.fill[row]);
      });
      const Lanes<4> lanes = interleaved(rows);
      unrolled<kVectors>([&](int i) { store(next + (i * kLanes), lanes[i]); });
      next += count;
    });
    pad(job.after);
  }
}

template <Factors kFactors>
Vector accumulate(Vector sums, Vector data, Vector weights) {
  if constexpr (kFactors == Factors::quad) {
    return Q6_Vw_vrmpyacc_VwVubVb(sums, data, weights);
  } else {
    // The accumulating form would saturate the sums. Two products of bytes cannot.
    return sums + Q6_Vw_vdmpy_VhVh_sat(data, weights);
  }
}

// So many channels from `first` on, of every pixel.
template <Factors kFactors, int kVectors>
void convolve_channels(const IntegerDepthwiseRow& row, int first, int channels) {
  const Delivery<kVectors> deliver(row.output.from(0, first), channels);
  const int lines = row.lines.count;
  const int pixels = row.extent.rows;
  const int taps = row.tap_count;
  Lanes<kVectors> offsets;
  unrolled<kVectors>([&](int i) { offsets[i] = load(row.offsets + first + (i * kLanes)); });

  for (int line = 0; line < lines; ++line) {
    const uint32_t* input = row.input.data + (line * row.lines.step) + first;
    for (int pixel = 0; pixel < pixels; ++pixel, input += row.input.stride) {
      Lanes<kVectors> sums = offsets;
      const uint32_t* weights = row.weights.data + first;
      for (int tap = 0; tap < taps; ++tap, weights += row.weights.stride) {
        const uint32_t* data = input + row.taps[tap];
        unrolled<kVectors>([&](int i) {
          const int lane = i * kLanes;
          sums[i] = accumulate<kFactors>(sums[i], load(data + lane), load(weights + lane));
        });
      }
      deliver((line * pixels) + pixel, sums);
    }
  }
}

template <Factors kFactors>
void convolve(const IntegerDepthwiseRow& row) {
  // With more vectors, their multipliers and offsets would not stay in registers.
  for_each_block<2>(row.extent.columns, [&]<int kVectors>(int first, int channels) {
    convolve_channels<kFactors, kVectors>(row, first, channels);
  });
}

void depthwise_row(const IntegerDepthwiseRow& row) {
  if (!has_vector_form(row.output)) {
    kernels::plain_integer_micro_kernels().depthwise_row(row);
  } else if (row.factors == Factors::quad) {
    convolve<Factors::quad>(row);
  } else {
    convolve<Factors::words>(row);
  }
}

}  // namespace

void add_depthwise(kernels::MicroKernels& micro) {
  micro.integer.interleave = interleave;
  micro.integer.depthwise_row = depthwise_row;
}

}  // namespace trivet::hvx

// Products of rounded rows with codes of 4 or 8 bits: each run's dot products in HVX, and its
// scales in scalar floats.
//
// A vector holds two lines of a plane, whose steps differ. So it meets both steps' data, and each
// of the two sums is right in one half.
#include "simd/hexagon/micro_kernels.h"
#include "simd/hexagon/vectors.h"

namespace trivet::hvx {
namespace {

using kernels::BlockProduct;
using kernels::kStrip;
using kernels::RoundedRun;

constexpr int kVectors = kernels::kRunSteps / 2;

// A run's codes, a byte each, and the steps in each vector's halves.
template <int kBits>
struct Run {
  Lanes<kVectors> codes;

  explicit Run(const uint8_t* plane) {
    unrolled<kVectors>([&](int i) {
      if constexpr (kBits == 8) {
        codes[i] = load(plane + (i * kBytes));
      } else {
        codes[i] = Q6_Vuw_vlsr_VuwR(load(plane + (i / 2 * kBytes)), 4 * (i % 2)) & splat_byte(15);
      }
    });
  }

  static constexpr int step_of(int vector, int half) {
    return kBits == 8 ? (2 * vector) + half : (vector / 2 * 4) + (vector % 2) + (2 * half);
  }

  // In the first kStrip lanes.
  Vector dot(const RoundedRun& run) const {
    Lanes<2> sums = {};
    unrolled<2 * kVectors>([&](int i) {
      const auto data = kernels::read_as<int32_t>(&run.codes[4 * step_of(i / 2, i % 2)]);
      sums[i % 2] = Q6_Vw_vrmpyacc_VwVubRb(sums[i % 2], codes[i / 2], data);
    });
    return sums[0] + Q6_V_vror_VR(sums[1], kBytes / 2);
  }
};

template <int kBits>
void multiply_blocks(const BlockProduct& product) {
  const BlockFormat& format = product.panel.format;
  for (int strip = 0; strip < product.panel.count; ++strip) {
    const uint8_t* block = product.panel.strips[strip];
    for (int number = 0; number < product.panel.blocks; ++number, block += format.block_bytes()) {
      std::array<float, kStrip> scales;
      for (int column = 0; column < kStrip; ++column) {
        scales[column] = f16_to_float(kernels::read_as<uint16_t>(block + (2 * column)));
      }
      const Run<kBits> weights(block + format.runs_start());
      for (int row = 0; row < product.row_count; ++row) {
        const RoundedRun& run = product.rows[row][number];
        const auto products = std::bit_cast<std::array<int32_t, kLanes>>(weights.dot(run));
        float* sums = product.sums[row] + (strip * kStrip);
        for (int column = 0; column < kStrip; ++column) {
          sums[column] = add_group(sums[column], products[column], scales[column], run, 0);
        }
      }
    }
  }
}

void multiply(const BlockProduct& product) {
  if (product.panel.format == BlockFormat{Codes::bits8}) {
    multiply_blocks<8>(product);
  } else if (product.panel.format == BlockFormat{Codes::bits4}) {
    multiply_blocks<4>(product);
  } else {
    kernels::plain_block_micro_kernels().multiply(product);
  }
}

}  // namespace

void add_block_products(kernels::MicroKernels& micro) {
  micro.blocks.multiply = multiply;
}

}  // namespace trivet::hvx

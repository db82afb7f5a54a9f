// Every instruction set's loops over blocks of weights against the plain ones.
#include <cstring>

#include "simd/guarded.h"
#include "support/blocks.h"

namespace trivet::kernels {
namespace {

BlockPanel guarded_panel(Memory& memory, const BlockFormat& format, int64_t strips,
                         int64_t blocks) {
  const Tensor bytes = test::random_blocks({format, blocks * format.depth, strips * kStrip}, 1);
  auto* copy = memory.integers<uint8_t>(bytes.size());
  std::memcpy(copy, bytes.data(), bytes.size());
  return {format, {copy, bytes.shape()[1]}, strips, blocks};
}

void multiply(const MicroKernels& micro, const BlockPanel& panel, ConstRows x, int64_t rows,
              int64_t depth, Rows sums) {
  const int64_t runs = panel.blocks * panel.format.runs();
  std::vector<RoundedRun> rounded(rows * runs);
  for (int64_t row = 0; row < rows; ++row) {
    micro.blocks.round(panel.format, x[row], depth, &rounded[row * runs], runs);
  }
  micro.blocks.multiply({panel, {rounded.data(), runs}, rows, sums, panel.strips.data});
}

TEST_P(MicroKernelTest, MultipliesBlocksToTheSameBits) {
  for (const BlockFormat& format : test::block_formats()) {
    for (int64_t rows = 1; rows <= 8 && !format.holds_floats(); ++rows) {
      const auto call = [&](const MicroKernels& micro, Memory& memory) {
        const BlockPanel panel =
            guarded_panel(memory, format, rows == 1 ? 3 : 1 + (rows % 2), 1 + (rows % 3));
        const int64_t depth = (panel.blocks * format.depth) - (rows * 3 % 32);
        const Rows x = memory.rows({rows, depth});
        multiply(micro, panel, x, rows, depth, memory.rows({rows, panel.count * kStrip}));
      };
      ASSERT_TRUE(agrees(call, 0)) << static_cast<int>(format.codes) << ", rows " << rows;
    }
  }
}

TEST_P(MicroKernelTest, SaturatesNoSumOfCodes) {
  for (const Codes codes : {Codes::bits2, Codes::bits4, Codes::bits5, Codes::bits6, Codes::bits8}) {
    for (const int code : {0, 255}) {
      const BlockFormat format{codes};
      std::vector<uint8_t> block(format.block_bytes(), code);
      const std::vector<uint16_t> ones(kStrip, float_to_f16(1));
      std::memcpy(block.data(), ones.data(), format.scale_bytes());
      const std::vector<float> x(kRun, -127);
      const int weight = (code & ((1 << format.bits()) - 1)) - format.middle();
      for (const int64_t rows : {1, 2}) {
        std::vector<float> sums(rows * kStrip);
        multiply(tuned(), {format, {block.data()}, 1, 1}, {x.data(), 0}, rows, kRun,
                 {sums.data(), kStrip});
        EXPECT_THAT(sums, testing::Each(testing::FloatEq(-127.0F * kRun * weight)));
      }
    }
  }
}

TEST_P(MicroKernelTest, KeepsZerosAndNaNsThroughRounding) {
  Memory memory;
  const BlockPanel panel = guarded_panel(memory, {Codes::bits4}, 1, 1);
  for (const float odd : {0.0F, 1e-38F, kInfinity, std::nanf("")}) {
    std::vector<float> x(kRun);
    x[5] = odd;
    std::vector<float> sums(kStrip);
    multiply(tuned(), panel, {x.data()}, 1, kRun, {sums.data()});
    EXPECT_TRUE(std::isfinite(odd) ? sums[0] == 0 : std::isnan(sums[0])) << odd;
  }
}

TEST_P(MicroKernelTest, WidensBlocks) {
  for (const BlockFormat& format : test::block_formats()) {
    const auto call = [&](const MicroKernels& micro, Memory& memory) {
      const BlockPanel panel = guarded_panel(memory, format, 2, 3);
      micro.blocks.widen(panel, memory.rows({panel.blocks * format.depth, panel.count * kStrip}));
    };
    ASSERT_TRUE(agrees(call, 0)) << static_cast<int>(format.codes);
  }
}

TEST_P(MicroKernelTest, MultipliesOneRowByFloatsAsItDoesMany) {
  constexpr int64_t kDepth = 21;
  constexpr int64_t kPass = 8;
  for (const Codes codes : {Codes::f16, Codes::bf16, Codes::f32}) {
    Memory memory;
    const BlockPanel panel = guarded_panel(memory, {codes, 1}, 1, kDepth);
    const float* x = memory.floats(kDepth);
    const Rows widened = memory.rows({kDepth, kStrip});
    tuned().blocks.widen(panel, widened);
    std::vector<float> expected(kStrip, 1);
    std::vector<float> found = expected;
    for (int64_t k = 0; k < kDepth; k += kPass) {
      tuned().multiply_panel({.extent = {1, kStrip},
                              .depth = std::min(kPass, kDepth - k),
                              .a = {x + k},
                              .b = widened.from(k),
                              .addend = {expected.data()},
                              .c = {expected.data()}});
    }
    tuned().blocks.multiply_floats(panel, x, kPass, found.data());
    EXPECT_EQ(found, expected);
  }
}

TEST_P(MicroKernelTest, ConvertsHalvesAndRotates) {
  for (const int64_t width : widths()) {
    const auto call = [&](const MicroKernels& micro, Memory& memory) {
      float* x = memory.floats(width);
      x[0] = std::array{1e-6F, 65520.0F, 1 + 0x1p-11F}[width % 3];
      auto* halves = memory.integers<uint16_t>(width);
      micro.blocks.to_halves(x, halves, width);
      micro.blocks.from_halves({halves, 0}, memory.rows({2, width}), {2, width}, halves);

      const Rows heads = memory.rows({3, 2 * width});
      const float* cosines = memory.floats(width);
      const float* sines = memory.floats(width);
      const Rows y = width % 2 == 0 ? heads : memory.rows({3, 2 * width});
      micro.blocks.rotate({heads, cosines, sines, y, 3, width});
      micro.blocks.rotate({heads, cosines, sines, memory.rows({3, 2 * width}), 3, width, true});
    };
    ASSERT_TRUE(agrees(call, 0)) << width;
  }
}

}  // namespace
}  // namespace trivet::kernels

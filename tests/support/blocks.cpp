#include "support/blocks.h"

#include <cstring>

#include "support/expect.h"

namespace trivet::test {

std::vector<BlockFormat> block_formats() {
  using enum Codes;
  constexpr Multipliers kBytes = Multipliers::bytes;
  return {{bits8},
          {bits4},
          {bits4, 32, true},
          {bits5},
          {bits5, 32, true},
          {levels4},
          {bits2, 256, true, false, Multipliers::nibbles},
          {bits3, 256, false, false, kBytes},
          {bits4, 256, true, false, kBytes},
          {bits5, 256, true, false, kBytes},
          {bits6, 256, false, false, kBytes},
          {levels4, 256, false, false, kBytes},
          {bits2, 64, false, true},
          {bits4, 128, true, true},
          {bits8, 96, true, true},
          {f16, 1},
          {bf16, 1},
          {f32, 1}};
}

Tensor random_blocks(const op::BlockMatrix& matrix, uint32_t seed) {
  const BlockFormat& format = matrix.format;
  const Shape shape = {BlockFormat::strips(matrix.columns), format.strip_bytes(matrix.depth)};
  Tensor bytes = random_tensor(shape, seed, DataType::u8, 0, 256);

  const bool is_wide = format.codes == Codes::f32 || format.float_scales;
  const DataType narrow = format.codes == Codes::bf16 ? DataType::bf16 : DataType::f16;
  const double reach =
      format.holds_floats()
          ? 1
          : (format.multipliers == Multipliers::none ? 1 : 0.03) / (1 << (format.code_bits() - 1));
  const int64_t blocks = bytes.size() / format.block_bytes();
  const int64_t count = BlockFormat::kStrip * (format.offsets ? 2 : 1);
  const Tensor floats =
      random_tensor({blocks, count}, seed, is_wide ? DataType::f32 : narrow, -reach, reach);
  const size_t size = floats.byte_size() / blocks;
  for (int64_t block = 0; block < blocks; ++block) {
    std::memcpy(bytes.data() + (block * format.block_bytes()), floats.data() + (block * size),
                size);
  }
  return bytes;
}

}  // namespace trivet::test

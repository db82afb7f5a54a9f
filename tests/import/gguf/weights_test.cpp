// Weights that come without a file. tests/python/gguf checks the values of every type.
#include "support/expect.h"
#include "trivet/builder.h"
#include "trivet/compile.h"
#include "trivet/executor.h"
#include "trivet/gguf.h"

namespace trivet::test {
namespace {

constexpr uint32_t kQ8 = 8;  // Q8_0: a float16 scale, then 32 signed bytes
constexpr uint32_t kIq2 = 16;

TEST(GgufWeights, MakeAColumnOfEachRow) {
  std::array<uint8_t, 68> rows = {};
  rows[1] = 0x40;  // 2
  rows[2] = 3;
  rows[35] = 0x38;  // 0.5
  rows[67] = 0xFC;  // -4
  const auto [type, bytes] = gguf_weights(kQ8, std::as_bytes(std::span(rows)), 32);
  Graph graph;
  graph.output("y", apply(op::BlockMatMul{type, true},
                          {graph.input("x", DataType::f32, {32}), graph.constant(bytes)}));
  const Tensor x = random_tensor({32}, 1);
  const Tensor expected =
      Tensor::from<float>({2}, {6 * x.values<float>()[0], -2 * x.values<float>()[31]});
  EXPECT_TRUE(matches(Executor(compile(graph)).run({{"x", x}})[0].tensor, expected));
}

TEST(GgufWeights, MustBeWholeRowsOfAKnownType) {
  const std::array<std::byte, 102> bytes = {};
  EXPECT_TRUE(reads_gguf_type(kQ8));
  EXPECT_FALSE(reads_gguf_type(kIq2));
  EXPECT_TRUE(fails([&] { gguf_weights(kIq2, bytes, 256); }, ErrorCode::unsupported, "IQ2_XXS"));
  EXPECT_TRUE(fails([&] { gguf_weights(kQ8, bytes, 48); }, ErrorCode::bad_argument,
                    "rows of 48 are not whole blocks of Q8_0"));
  EXPECT_TRUE(fails([&] { gguf_weights(kQ8, bytes, 64); }, ErrorCode::bad_argument,
                    "102 bytes are not whole rows"));
}

}  // namespace
}  // namespace trivet::test

#include "compiler/pass_test.h"
#include "support/blocks.h"

namespace trivet::test {
namespace {

class GatherProducts : public PassTest {
 protected:
  Value product(Value rows, Value residual = {}) {
    const op::BlockMatMul blocks{{{Codes::bits8}, 32, 4}};
    const Value matrix = graph.constant(random_blocks(blocks.matrix, graph.value_count()));
    return apply(blocks, {rows, matrix, {}, residual});
  }
};

TEST_F(GatherProducts, MovesThoseOfTheSameRowsTogether) {
  const Value x = input({n, 32});
  const Value first = softmax(product(x));
  EXPECT_EQ(optimized({first, product(x)}), "BlockMatMul BlockMatMul Softmax");
}

TEST_F(GatherProducts, LeavesOneOfOtherRowsOrThatWaitsForAnOperand) {
  const Value x = input({n, 32});
  const Value first = softmax(product(x));
  EXPECT_EQ(optimized({product(input({n, 32})), product(x, first)}),
            "BlockMatMul Softmax BlockMatMul BlockMatMul");
}

}  // namespace
}  // namespace trivet::test

#include "compiler/pass_test.h"

namespace trivet::test {
namespace {

class GatherLayers : public PassTest {
 protected:
  // Another branch comes between two convolutions.
  std::string interleaved(int64_t groups, bool shows_first) {
    const Value x = input({n, 6, 6, 2});
    const Value wide = apply(op::Conv{}, {x, weights({4, 2, 1, 1})});
    const Value branch = sigmoid(x);
    const Value y = apply(op::Conv{.groups = groups}, {wide, weights({4, 4 / groups, 3, 3})});
    return optimized({y, branch, shows_first ? wide : y});
  }
};

TEST_F(GatherLayers, MovesAConvolutionToItsDepthwiseReader) {
  EXPECT_EQ(interleaved(4, false), "Unary Conv Conv");
}

TEST_F(GatherLayers, LeavesDenseLayersAndSharedResults) {
  EXPECT_EQ(interleaved(1, false), "Conv Unary Conv");
  reset();
  EXPECT_EQ(interleaved(4, true), "Conv Unary Conv");
}

}  // namespace
}  // namespace trivet::test

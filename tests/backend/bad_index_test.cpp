// An index that is out of range ends the run with an error, on every backend.
#include <limits>

#include "support/blocks.h"
#include "support/devices.h"
#include "support/expect.h"
#include "trivet/builder.h"
#include "trivet/executor.h"

namespace trivet::test {
namespace {

constexpr int64_t kRows = 5;

// Each way to use the indices [2, 1] on five rows, as an output of its own.
Graph lookups() {
  Graph graph;
  const Value indices = graph.input("indices", DataType::i64, {2, 1});
  const Value x = graph.input("x", DataType::f32, {kRows, 1});
  const Value updates = graph.constant(random_tensor({2, 1}, 1));
  const auto add = [&](const Op& op, const Values& operands) {
    graph.output(op.name(), apply(op, operands));
  };
  add(op::Gather{}, {x, indices});
  add(op::GatherElements{}, {x, indices});
  add(op::GatherNd{}, {x, indices});
  add(op::ScatterElements{}, {x, indices, updates});
  add(op::ScatterNd{}, {x, indices, updates});
  const op::BlockMatrix embedding{block_formats().front(), 256, kRows};
  add(op::BlockGather{embedding}, {graph.constant(random_blocks(embedding, 1)), indices});
  return graph;
}

class BadIndex : public testing::TestWithParam<Way> {};

TEST_P(BadIndex, IsAnErrorAndTheNextRunIsRight) {
  if (!GetParam().is_built()) {
    GTEST_SKIP() << "trivet-device-hexagon was not built";
  }
  const Graph graph = lookups();
  Executor executor(compile(graph, GetParam().options()));
  Executor reference(compile(graph, {.backends = {"reference"}}));
  for (const GraphOutput& output : graph.outputs()) {
    SCOPED_TRACE(output.name);
    const auto run = [&](Executor& on, int64_t index) {
      const NamedTensors inputs = {{"indices", Tensor::from<int64_t>({2, 1}, {0, index})},
                                   {"x", random_tensor({kRows, 1}, 2)}};
      return on.run(inputs, {.outputs = {output.name}}).front().tensor;
    };
    using Limits = std::numeric_limits<int64_t>;
    for (const int64_t index :
         {kRows, -kRows - 1, int64_t{1} << 32, Limits::max(), Limits::min()}) {
      EXPECT_TRUE(
          fails([&] { run(executor, index); }, ErrorCode::bad_argument, std::to_string(index)));
    }
    EXPECT_TRUE(matches(run(executor, kRows - 1), run(reference, kRows - 1)));
  }
}

INSTANTIATE_TEST_SUITE_P(Host, BadIndex, testing::Values(Way{"reference"}, Way{"cpu"}));
INSTANTIATE_TEST_SUITE_P(Device, BadIndex, testing::ValuesIn(kWays));
INSTANTIATE_TEST_SUITE_P(OpenCl, BadIndex, testing::Values(Way{"opencl"}));

}  // namespace
}  // namespace trivet::test

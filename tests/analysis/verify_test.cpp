#include "trivet/verify.h"

#include <cmath>
#include <stdexcept>

#include "analysis/faulty_backend.h"
#include "support/expect.h"
#include "trivet/builder.h"
#include "trivet/compile.h"
#include "trivet/executor.h"
#include "trivet/load.h"

namespace trivet {
namespace {

using test::add_faulty_backend;
using test::fails;
using test::random_tensor;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::vector<std::string> kOperators = {"Conv",    "Pool",   "ConvTranspose", "Concat",
                                             "Reduce",  "MatMul", "LayerNorm",     "Gather",
                                             "Softmax", "Slice"};

// One node of each, called "the Conv" and so on. The first has a ReLU to fuse.
Graph network(uint32_t product_seed = 100) {
  Graph graph;
  uint32_t seed = 0;
  const auto weights = [&](const Shape& shape) {
    return graph.constant(random_tensor(shape, ++seed));
  };
  const auto next_is = [&](const std::string& op) { graph.set_source("the " + op); };
  Value x = graph.input("x", DataType::f32, {1, 10, 10, 4});
  next_is("Conv");
  x = conv(x, weights({8, 4, 3, 3}), weights({8}));
  next_is("Relu");
  x = relu(x);
  next_is("Pool");
  x = pool(x, {.kernel = {2, 2}, .window = {.strides = {2, 2}}});
  next_is("ConvTranspose");
  const Value spread = apply(op::ConvTranspose{}, {x, weights({8, 8, 1, 1})});
  next_is("Concat");
  x = concat({x, spread}, 3);
  next_is("Reduce");
  x = reduce(Reduction::mean, x, {1}, false);
  next_is("MatMul");
  x = matmul(x, graph.constant(random_tensor({16, 12}, product_seed)));
  next_is("LayerNorm");
  x = layer_norm(x, weights({12}), weights({12}));
  next_is("Gather");
  x = gather(x, integers(graph, {3, 0, 2}), 1);
  next_is("Softmax");
  x = softmax(x);
  next_is("Slice");
  graph.output("y", slice(x, 2, 0, 12, 2));
  return graph;
}

std::vector<std::string> faulty_nodes(const Verification& found) {
  std::vector<std::string> names;
  for (const CheckedCommand& command : found.commands) {
    if (command.faulty()) {
      names.push_back(command.node);
    }
  }
  return names;
}

class PlantedFault : public testing::TestWithParam<std::string> {};

TEST_P(PlantedFault, IsNamedAndNoOtherNodeIs) {
  const Graph graph = network();
  const std::string backend = add_faulty_backend(GetParam());
  const Verification found =
      verify(compile(graph, {.backends = {backend}}), {}, {.source = &graph});
  ASSERT_THAT(faulty_nodes(found), ElementsAre("the " + GetParam()));
  EXPECT_THAT(found.fault, HasSubstr("'the " + GetParam() + "'"));

  const size_t first = found.first_faulty.value();
  EXPECT_EQ(found.commands[first].backend, backend);
  EXPECT_NEAR(found.commands[first].own_error, 0.01, 1e-4);
  for (size_t i = 0; i < first; ++i) {
    EXPECT_EQ(found.commands[i].accumulated_error, 0);
  }
}

TEST_P(PlantedFault, GoesWhenThatNodeIsPinnedElsewhere) {
  const Program program = compile(network(), {.backends = {add_faulty_backend(GetParam())},
                                              .pins = {{"the " + GetParam(), "cpu"}}});
  EXPECT_EQ(verify(program).fault, "");
}

INSTANTIATE_TEST_SUITE_P(Verify, PlantedFault, testing::ValuesIn(kOperators),
                         [](const auto& each) { return each.param; });

TEST(Verify, ChecksFusedNodesAsOneCommand) {
  const Graph graph = network();
  const Verification found = verify(compile(graph), {}, {.source = &graph});
  EXPECT_EQ(found.fault, "");
  EXPECT_FALSE(found.first_faulty || found.first_nan || found.first_infinity || found.reproducer);
  EXPECT_THAT(found.commands.at(0).sources, ElementsAre("the Conv", "the Relu"));
  EXPECT_GT(found.outputs.at(0).error, 0);
  EXPECT_LT(found.outputs.at(0).error, 1e-4);
}

TEST(Verify, LaterCommandsAccumulateAnErrorThatIsNotTheirOwn) {
  const Verification found = verify(compile(network(), {.backends = {add_faulty_backend("Pool")}}));
  EXPECT_EQ(found.commands.back().own_error, 0);
  EXPECT_GT(found.commands.back().accumulated_error, 1e-4);
  EXPECT_EQ(found.outputs.at(0).error, found.commands.back().accumulated_error);
}

TEST(Verify, AToleranceForgivesASmallerError) {
  const Program program = compile(network(), {.backends = {add_faulty_backend("Softmax")}});
  EXPECT_EQ(verify(program, {}, {.tolerance = 0.02}).fault, "");
  EXPECT_TRUE(fails([&] { verify(program, {}, {.tolerance = NAN}); }, ErrorCode::bad_argument,
                    "tolerance"));
}

TEST(Verify, TheReproducerShowsTheFaultAlone) {
  const Verification found =
      verify(compile(network(), {.backends = {add_faulty_backend("MatMul")}}));
  const Reproducer& piece = found.reproducer.value();
  ASSERT_EQ(piece.program.placement().size(), 1);
  const std::vector<std::byte> file = piece.program.to_bytes();
  EXPECT_THAT(faulty_nodes(verify(load(file), piece.inputs)), ElementsAre("the MatMul"));
  const NamedTensors healthy = Executor(compile(file)).run(piece.inputs);
  EXPECT_TRUE(test::matches(healthy.at(0).tensor, piece.expected.at(0).tensor));
}

TEST(Verify, NamesTheFirstNanOfABackend) {
  const std::string backend =
      add_faulty_backend("LayerNorm", [](std::span<float> result) { result[0] = NAN; });
  const Verification found = verify(compile(network(), {.backends = {backend}}));
  EXPECT_EQ(found.commands.at(found.first_nan.value().command).node, "the LayerNorm");
  EXPECT_FALSE(found.first_nan.value().in_reference_too);
  EXPECT_THAT(faulty_nodes(found), ElementsAre("the LayerNorm"));
}

TEST(Verify, AnInfinityOfTheModelsOwnIsNoFault) {
  Graph graph;
  const Value x = graph.input("x", DataType::f32, {1, 4});
  graph.set_source("huge");
  const Value huge = matmul(x, graph.constant(random_tensor({4, 4}, 1, DataType::f32, 2e38, 3e38)));
  graph.set_source("norm");
  graph.output("y", layer_norm(huge));
  const Verification found =
      verify(compile(graph), {{"x", random_tensor({1, 4}, 2, DataType::f32, 1, 2)}});
  EXPECT_EQ(found.fault, "");
  EXPECT_EQ(found.commands.at(found.first_infinity.value().command).node, "huge");
  EXPECT_EQ(found.commands.at(found.first_nan.value().command).node, "norm");
  EXPECT_TRUE(found.first_nan.value().in_reference_too);
}

TEST(Verify, ACommandThatThrowsIsAtFault) {
  const std::string backend = add_faulty_backend(
      "Reduce", [](std::span<float>) { throw std::runtime_error("overheated"); });
  const Verification found = verify(compile(network(), {.backends = {backend}}));
  EXPECT_THAT(faulty_nodes(found), ElementsAre("the Reduce"));
  EXPECT_THAT(found.fault, HasSubstr("overheated"));
}

TEST(Verify, LooksInsideTheBranchThatRuns) {
  const auto branch = [](const std::string& name) {
    const auto graph = std::make_shared<Graph>();
    graph->set_source(name);
    graph->output("y", softmax(graph->input("x", DataType::f32, {2, 5})));
    return graph;
  };
  Graph graph;
  const Value condition = graph.input("condition", DataType::boolean, {});
  const Value x = graph.input("x", DataType::f32, {2, 5});
  graph.output("y", apply(op::If{branch("then"), branch("else")}, {condition, x}));
  const Program program = compile(graph, {.backends = {add_faulty_backend("Softmax")}});
  for (const bool taken : {true, false}) {
    Tensor flag(DataType::boolean, {});
    *flag.data() = static_cast<std::byte>(taken);
    EXPECT_THAT(faulty_nodes(verify(program, {{"condition", flag}})),
                ElementsAre(taken ? "then" : "else"));
  }
}

// A source with other weights stands for a pass that went wrong.
TEST(Verify, SaysFromWhereThePassesChangedTheModel) {
  const Graph other = network(101);
  const Verification found = verify(compile(network()), {}, {.source = &other});
  EXPECT_THAT(faulty_nodes(found), IsEmpty());
  EXPECT_THAT(found.fault, HasSubstr("passes change output 'y'"));
  EXPECT_THAT(found.fault, HasSubstr("from 'the MatMul' on"));
}

TEST(Verify, ComparesWithWhatIsExpected) {
  const Program program = compile(network());
  const NamedTensors inputs = {{"x", random_tensor({1, 10, 10, 4}, 7)}};
  NamedTensors expected = Executor(program).run(inputs);
  EXPECT_EQ(verify(program, inputs, {.expected = expected}).fault, "");
  test::nudge(expected[0].tensor.values<float>());
  const Verification found = verify(program, inputs, {.expected = expected});
  EXPECT_THAT(found.fault, HasSubstr("from what was expected"));
  EXPECT_NEAR(found.outputs.at(0).reference_from_expected.value(), 0.01, 1e-3);
}

TEST(Verify, ProgressRisesToItsTotal) {
  const Graph graph = network();
  std::vector<size_t> left;
  const auto note = [&](size_t done, size_t total) { left.push_back(total - done); };
  verify(compile(graph), {}, {.source = &graph, .progress = note});
  EXPECT_GT(left.size(), kOperators.size());
  EXPECT_TRUE(std::ranges::is_sorted(left, std::greater()));
  EXPECT_EQ(left.back(), 0);
}

}  // namespace
}  // namespace trivet

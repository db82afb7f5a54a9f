// Placing nodes needs no device, so none is started here.
#include "backend/cases.h"
#include "trivet/compile.h"
#include "trivet/load.h"

namespace trivet::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
constexpr ErrorCode kBad = ErrorCode::bad_argument;

// No backend but `reference` has it.
Value rare(Value x) {
  return unary(UnaryFunction::atan, x);
}

Value named(const char* name, Value x, UnaryFunction function = UnaryFunction::tanh) {
  x.graph().set_source(name);
  const Value y = unary(function, x);
  x.graph().set_sources(nullptr);
  return y;
}

Program place(const Sketch& s, CompileOptions options = {.backends = {"device", "cpu"}}) {
  options.optimize = false;
  return compile(s.graph, options);
}

std::vector<std::string> partitions(const Program& program) {
  std::vector<std::string> backends;
  for (const NodePlacement& node : program.placement()) {
    backends.resize(node.partition + 1, node.backend);
  }
  return backends;
}

const NodePlacement& find_node(const Program& program, const std::string& name) {
  return *std::ranges::find(program.placement(), name, &NodePlacement::node);
}

TEST(Partitions, GatherBranchesThatTheGraphInterleaves) {
  Sketch s;
  const Value x = s.input({64, 64});
  for (int branch = 0; branch < 5; ++branch) {
    s.output(relu(rare(relu(x))));
  }
  EXPECT_THAT(partitions(place(s)), ElementsAre("device", "reference", "device"));
}

TEST(Partitions, StartOnWhicheverBackendMakesFewest) {
  Sketch s;
  const Value x = s.input({8});
  const Value first = relu(x);
  s.output(first + rare(x));
  EXPECT_THAT(partitions(place(s)), ElementsAre("reference", "device"));
}

TEST(Partitions, SplitWhereJoiningWouldMakeACycle) {
  Sketch s;
  const Value x = relu(s.input({8}));
  s.output(x + rare(x));
  const Program program = place(s);
  EXPECT_THAT(partitions(program), ElementsAre("device", "reference", "device"));
  EXPECT_EQ(program.placement()[0].bytes_in, 32);
  EXPECT_EQ(program.placement()[0].bytes_out, 32);
  EXPECT_EQ(program.placement()[1].bytes_in, 0);
  EXPECT_EQ(program.placement()[2].bytes_in, 64);
}

TEST(Partitions, CountEachTensorOnceAndByItsFormula) {
  Sketch s;
  const Dim batch = Dim::symbol("batch");
  const Value x = s.graph.input("x", DataType::f32, {batch, 16});
  s.output(matmul(relu(x) + x, s.weights({16, 2})));
  const Program program = place(s);
  const auto& nodes = program.placement();
  EXPECT_EQ(nodes[0].bytes_in, batch * 64);
  EXPECT_EQ(nodes[0].bytes_out + nodes[1].bytes_in + nodes[1].bytes_out + nodes[2].bytes_in, 0);
  EXPECT_EQ(nodes[2].bytes_out, batch * 8);
}

TEST(Island, StaysOnTheHostUnlessItSavesMoreThanItsTransfers) {
  Sketch s;
  const Value light = named("light", rare(s.input({256, 256})));
  const Value x = rare(light);
  s.graph.set_source("heavy");
  const Value heavy = matmul(x, s.weights({256, 256}));
  s.graph.set_sources(nullptr);
  s.output(rare(heavy));
  const Program program = place(s);
  for (const Program& each : {program, load(program.to_bytes())}) {
    EXPECT_EQ(find_node(each, "light").backend, "cpu");
    EXPECT_THAT(find_node(each, "light").reason, HasSubstr("more in transfers than it saves"));
    EXPECT_EQ(find_node(each, "heavy").backend, "device");
    EXPECT_TRUE(each.notices().empty());
  }
  EXPECT_EQ(find_node(place(s, {.backends = {"device"}}), "light").backend, "device");
  const CompileOptions pinned = {.backends = {"device", "cpu"}, .pins = {{"light", "device"}}};
  EXPECT_EQ(find_node(place(s, pinned), "light").backend, "device");
}

TEST(Island, LeavesTheSamePartitionsInAFile) {
  Sketch s;
  const Value x = s.input({8});
  for (int branch = 0; branch < 3; ++branch) {
    s.output(rare(relu(rare(x))));
  }
  EXPECT_EQ(partitions(load(place(s).to_bytes())), partitions(place(s)));
}

Sketch three_nodes() {
  Sketch s;
  s.output(softmax(named("second", named("first", s.input({4, 4})))));
  return s;
}

TEST(Pins, OfANameComeBeforeThoseOfAnOperatorAndAreSaved) {
  const Program program = place(
      three_nodes(), {.backends = {"device"}, .pins = {{"Unary", "cpu"}, {"first", "reference"}}});
  for (const Program& each : {program, load(program.to_bytes())}) {
    EXPECT_THAT(partitions(each), ElementsAre("reference", "cpu", "device"));
    EXPECT_EQ(each.placement()[1].reason, "pinned by 'Unary'");
    EXPECT_TRUE(each.placement()[1].pinned && !each.placement()[2].pinned);
    EXPECT_TRUE(each.notices().empty());
  }
}

TEST(Pins, AreNeverIgnored) {
  const auto pin = [](const std::vector<Pin>& pins) {
    return [=] { place(three_nodes(), {.pins = pins}); };
  };
  EXPECT_TRUE(fails(pin({{"Relu", "cpu"}}), kBad, "the operators are: Softmax, Unary"));
  EXPECT_TRUE(fails(pin({{"first", "tpu"}}), kBad, "no backend called 'tpu'"));
  EXPECT_TRUE(fails(pin({{"first", "cpu"}, {"first", "device"}}), kBad, "two backends"));
  EXPECT_TRUE(fails(pin({{"first", "hexagon"}}), ErrorCode::unsupported, "float-heavy"));
}

TEST(Pins, FollowANodeIntoAFusion) {
  Sketch s;
  const Value x = s.input({4, 4});
  s.graph.set_source("product");
  const Value y = matmul(x, s.weights({4, 4}));
  s.output(named("activation", y));
  EXPECT_THAT(partitions(compile(s.graph, {.pins = {{"activation", "device"}}})),
              ElementsAre("device"));
  EXPECT_TRUE(
      fails([&] { compile(s.graph, {.pins = {{"activation", "device"}, {"product", "cpu"}}}); },
            kBad, "are fused"));
}

TEST(DeviceCommand, NeedsADeviceToReach) {
  EXPECT_TRUE(fails([] { place(three_nodes(), {.device_command = {"true"}}); }, kBad, "neither"));
}

}  // namespace
}  // namespace trivet::test

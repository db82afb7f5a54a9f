#include <cstdlib>

#include "backend/cases.h"
#include "kernels/barriers.h"
#include "kernels/catalogue.h"
#include "trivet/compile.h"
#include "trivet/executor.h"
#include "trivet/observer.h"

namespace trivet::test {
namespace {

using kernels::Location;

kernels::Command negate(Location from, Location to) {
  return make_command(kernels::Unary{{16, 16}, {UnaryFunction::negate}}, {from, to});
}

TEST(Barriers, StandOnlyWhereBytesAreShared) {
  const std::vector commands = {
      negate({1, 0}, {0, 0}),    negate({1, 0}, {0, 64}),  // reads the same bytes, writes others
      negate({0, 60}, {0, 128}),                           // reads what was written
      negate({1, 0}, {0, 192}),                            // independent again
      negate({1, 0}, {0, 64}),                             // overwrites what is being read
      negate({1, 0}, {0, 64}),                             // overwrites what is being written
  };
  std::vector<Job> jobs(commands.size());
  kernels::place_barriers(commands, jobs);
  std::vector<bool> barriers(jobs.size());
  std::transform(jobs.begin(), jobs.end(), barriers.begin(), [](Job job) { return job.barrier; });
  EXPECT_THAT(barriers, testing::ElementsAre(true, false, true, false, true, true));
}

TEST(Placement, RecordsWhyANodeFellBack) {
  Sketch s;
  const Value x = relu(s.input({4}));
  s.graph.set_source("wave");
  s.output(relu(unary(UnaryFunction::acosh, x)));
  const Program program = compile(s.graph, {.optimize = false});
  ASSERT_EQ(program.placement().size(), 3);
  EXPECT_EQ(program.placement()[0].backend, "cpu");
  EXPECT_EQ(program.placement()[0].reason, "");
  EXPECT_EQ(program.placement()[1].backend, "reference");
  EXPECT_EQ(program.placement()[1].reason, "cpu: it has no kernel for the function");
  EXPECT_TRUE(fails([&] { compile(s.graph, {.strict = true}); }, ErrorCode::unsupported, "'wave'"));
  EXPECT_TRUE(fails([&] { compile(s.graph, {.backends = {"tpu"}}); }, ErrorCode::bad_argument,
                    "no backend called 'tpu'; there are: cpu, device, hexagon, opencl, reference"));
}

// The kernels that run a sketch, and the sources of the last.
struct KernelNames final : Observer {
  std::vector<std::string> kernels;
  std::vector<std::string> sources;

  explicit KernelNames(const Sketch& s) {
    Executor(compile(s.graph, {.optimize = false}), {.observer = this}).run(s.inputs);
  }

  void on_command(const ObservedCommand& command) override {
    kernels.emplace_back(command.kernel);
    sources = command.node->sources;
  }
};

TEST(KernelChoice, AConvolutionsKernelFollowsItsShape) {
  const auto kernel_for = [](int64_t side, int64_t inputs, int64_t stride) {
    Sketch s;
    s.add(op::Conv{.window = {.strides = {stride, stride}}},
          {s.input({1, side, side, inputs}), s.weights({64, inputs, 3, 3})});
    return KernelNames(s).kernels.at(0);
  };
  EXPECT_EQ(kernel_for(30, 64, 1), "Winograd");
  EXPECT_EQ(kernel_for(30, 64, 2), "Convolution");
  EXPECT_EQ(kernel_for(30, 3, 1), "DirectConvolution");
  EXPECT_EQ(kernel_for(5, 64, 1), "Convolution");
}

TEST(KernelChoice, LayersJoinWhereOnlyTheyReadLargeTensors) {
  const auto run = [](int64_t side, bool shown) {
    Sketch s;
    Value x = s.input({1, side, side, 2});
    for (const auto& [name, shape] : {std::pair("expand", Shape{64, 2, 1, 1}),
                                      {"depthwise", {64, 1, 3, 3}},
                                      {"project", {2, 64, 1, 1}}}) {
      s.graph.set_source(name);
      x = apply(op::Conv{.groups = shape[1] == 1 ? 64 : 1}, {x, s.weights(shape)});
      if (shown || shape[0] == 2) {
        s.output(x);
      }
    }
    return KernelNames(s);
  };
  using testing::ElementsAre;
  EXPECT_THAT(run(160, false).kernels, ElementsAre("Separable"));
  EXPECT_THAT(run(160, false).sources, ElementsAre("expand", "depthwise", "project"));
  EXPECT_THAT(run(160, true).kernels, ElementsAre("MatMul", "Depthwise", "MatMul"));
  EXPECT_THAT(run(10, false).kernels, ElementsAre("MatMul", "Depthwise", "MatMul"));
}

TEST(KernelChoice, ElementwiseOperatorsJoinUpToAResultThatOthersRead) {
  const auto run = [](bool shown) {
    Sketch s;
    const Value gate = unary(UnaryFunction::sigmoid, s.input({4, 32}));
    if (shown) {
      s.output(gate);
    }
    s.output((gate * s.input({32})) + s.input({4, 32}));
    return KernelNames(s).kernels;
  };
  EXPECT_THAT(run(false), testing::ElementsAre("Chain"));
  EXPECT_THAT(run(true), testing::ElementsAre("Unary", "Chain"));
}

TEST(KernelChoice, WinogradTakesBytesOnlyWhereItIsExact) {
  setenv("TRIVET_ISA", "plain", 1);
  const auto kernel_for = [](int64_t inputs) {
    Sketch s;
    const Tensor weights = random_tensor({48, inputs, 3, 3}, 0, DataType::i8, -128, -128);
    s.add(op::IntegerConv{.result = {DataType::i32}},
          {s.input({1, 14, 14, inputs}, DataType::u8), s.graph.constant(weights)});
    return KernelNames(s).kernels.at(0);
  };
  EXPECT_EQ(kernel_for(114), "IntegerWinograd");
  EXPECT_EQ(kernel_for(116), "IntegerConvolution");
  unsetenv("TRIVET_ISA");
}

TEST(Faults, AnIndexOutOfRangeNamesTheNodeOnEveryBackend) {
  Sketch s;
  s.graph.set_source("lookup");
  s.output(gather(s.weights({10, 4}), s.given(Tensor::from<int64_t>({2}, {3, 10}))));
  for (const char* backend : {"cpu", "reference"}) {
    Executor executor(compile(s.graph, {.backends = {backend}}));
    for (const char* text : {"node 'lookup'", "index 10"}) {
      EXPECT_TRUE(fails([&] { executor.run(s.inputs); }, ErrorCode::bad_argument, text));
    }
    EXPECT_EQ(executor.run({{"x0", Tensor::from<int64_t>({2}, {-10, 9})}})[0].tensor.size(), 8);
  }
}

TEST(Constants, ArePackedOnceForEveryProgram) {
  int fills = 0;
  const Constant weights(DataType::f32, {32, 8, 3, 3}, [&](Tensor& tensor) {
    ++fills;
    std::ranges::fill(tensor.values<float>(), 1.0F);
  });
  const auto build = [&](int64_t size) {
    Sketch s;
    s.output(conv(s.input({1, size, size, 8}), s.graph.constant(weights)));
    return compile(s.graph);
  };
  const Program first = build(5);
  const Program second = build(9);
  EXPECT_EQ(fills, 1);
  EXPECT_EQ(second.weight_bytes(), weights.byte_size());  // no unpacked copy is kept
}

}  // namespace
}  // namespace trivet::test

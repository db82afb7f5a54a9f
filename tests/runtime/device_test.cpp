// Executors with a device, by each way to one. tests/python/device has the failures.
#include <sys/mman.h>
#include <unistd.h>

#include <thread>

#include "backend/cases.h"
#include "runtime/allocations.h"
#include "runtime/models.h"
#include "support/devices.h"
#include "trivet/bindings.h"
#include "trivet/executor.h"
#include "trivet/load.h"
#include "trivet/observer.h"

namespace trivet::test {
namespace {

using testing::ElementsAre;

class OnDevice : public testing::TestWithParam<Way> {
 protected:
  void SetUp() override {
    if (!GetParam().is_built()) {
      GTEST_SKIP() << "trivet-device-hexagon was not built";
    }
  }

  static Program compile_there(const Graph& graph) { return compile(graph, GetParam().options()); }
};

// In integers, which every device takes: so many products, for each of a batch.
Graph products(int layers, uint32_t seed = 0, int64_t width = 64) {
  Graph graph;
  Value x = graph.input("x", DataType::u8, {Dim::symbol("batch"), width});
  for (int i = 0; i < layers; ++i) {
    const Tensor weights = random_tensor({width, width}, seed + i, DataType::i8, -100, 100);
    const Value scales = graph.constant(Tensor::from<float>({1}, {0.002F}));
    Values operands(op::IntegerLayer::column_scales + 1);
    operands[op::IntegerLayer::data] = x;
    operands[op::IntegerLayer::weights] = graph.constant(weights);
    operands[op::IntegerLayer::column_scales] = scales;
    x = trivet::apply(op::IntegerMatMul{.result = {.dtype = DataType::u8, .zero_point = 100}},
                      operands);
  }
  graph.output("y", x);
  return graph;
}

NamedTensors batch_of(int64_t size, int64_t width = 64) {
  return {{"x", random_tensor({size, width}, size, DataType::u8, 0, 255)}};
}

Tensor on_cpu(const Graph& graph, const NamedTensors& inputs) {
  return Executor(compile(graph)).run(inputs)[0].tensor;
}

TEST_P(OnDevice, AWarmRunIsOneRequestAndAllocatesNothing) {
  const Graph graph = products(40);
  Executor executor(compile_there(graph), {.threads = 2});
  const NamedTensors inputs = batch_of(3);
  NamedTensors outputs;
  executor.run(inputs, outputs);
  const DeviceStatistics before = executor.statistics().devices;
  const int64_t allocated = allocations;
  executor.run(inputs, outputs);
  EXPECT_EQ(allocations, allocated);
  const DeviceStatistics after = executor.statistics().devices;
  EXPECT_EQ(after.requests - before.requests, 1);
  EXPECT_EQ(after.weight_bytes, before.weight_bytes);
  EXPECT_EQ(after.bytes_in - before.bytes_in, 3 * 64);
  EXPECT_EQ(after.bytes_out - before.bytes_out, 3 * 64);
  EXPECT_TRUE(matches(outputs[0].tensor, on_cpu(graph, inputs)));
}

TEST_P(OnDevice, WeightsCrossOnceForAllShapesAndForExecutorsThatShareThreads) {
  const Graph graph = products(2, 0, 256);
  const Program program = compile_there(graph);
  const Threads threads(2);
  Executor first(program, {.shared_threads = threads});
  Executor second(program, {.cached_plans = 1, .shared_threads = threads});
  for (Executor* executor : {&first, &second}) {
    for (const int64_t batch : {1, 3, 1}) {
      const NamedTensors inputs = batch_of(batch, 256);
      EXPECT_TRUE(matches(executor->run(inputs)[0].tensor, on_cpu(graph, inputs)));
    }
  }
  EXPECT_EQ(first.statistics().binds, 2);
  EXPECT_EQ(first.statistics().devices.starts, 1);
  EXPECT_GE(first.statistics().devices.weight_bytes, program.weight_bytes());
  EXPECT_LT(first.statistics().devices.weight_bytes, program.weight_bytes() * 5 / 4);
}

TEST_P(OnDevice, ExecutorsThatShareOneTakeTurns) {
  const Threads threads(2);
  const auto work = [&](uint32_t seed) {
    const Graph graph = products(3, seed);
    for (int64_t batch = 1; batch < 12; ++batch) {
      Executor executor(compile_there(graph), {.shared_threads = threads});
      EXPECT_TRUE(matches(executor.run(batch_of(batch))[0].tensor, on_cpu(graph, batch_of(batch))));
      executor.release_memory();
    }
  };
  const Executor keeper(compile_there(products(1)), {.shared_threads = threads});
  {
    const std::array workers = {std::jthread(work, 10), std::jthread(work, 20)};
  }
  EXPECT_EQ(keeper.statistics().devices.starts, 1);
}

TEST_P(OnDevice, AModelWithAnOperatorThatItLacksRunsSplit) {
  Graph graph;
  const Value x = graph.input("x", DataType::i32, {Dim::symbol("batch"), 4});
  const Value doubled = x + x;
  graph.set_source("total");
  const Value sums =
      apply(op::Accumulate{}, {doubled, graph.constant(Tensor::from<int64_t>({}, {1}))});
  graph.set_source("last");
  graph.output("y", sums * doubled);
  graph.output("view", reshape(doubled, {-1}));
  const Program program = compile_there(graph);
  const auto lacked = std::ranges::find(program.placement(), "total", &NodePlacement::node);
  EXPECT_THAT(lacked->reason, testing::HasSubstr("it has no kernel for Accumulate"));
  EXPECT_EQ(program.placement().back().partition, 2);

  Executor executor(program);
  Executor expected(compile(graph, {.backends = {"reference"}}));
  for (const int64_t batch : {1, 3, 0, 1}) {
    const NamedTensors inputs = {{"x", random_tensor({batch, 4}, 1, DataType::i32, -9, 9)}};
    for (const char* name : {"y", "view"}) {
      const Tensor wanted = find(expected.run(inputs), name);
      EXPECT_TRUE(matches(find(executor.run(inputs), name), wanted));
      EXPECT_TRUE(matches(executor.run(inputs, {.outputs = {name}})[0].tensor, wanted));
    }
  }
}

// The state is the sum of the inputs, and the output its first element.
Graph running_sum(int64_t size) {
  Graph graph;
  const Value x = graph.input("x", DataType::i32, {1});
  const Value sum = graph.state("sum", Constant(Tensor::zeros(DataType::i32, {size})));
  const Value next = sum + x;
  graph.assign(sum, next);
  graph.output("y", slice(next, 0, 0, 1));
  return graph;
}

int32_t add(Executor& executor, int32_t x) {
  return executor.run({{"x", Tensor::from<int32_t>({1}, {x})}})[0].tensor.values<int32_t>()[0];
}

TEST_P(OnDevice, StateStaysThereBetweenRuns) {
  const Program program = compile_there(running_sum(1000));
  EXPECT_EQ(program.placement()[0].bytes_in, 4);
  EXPECT_EQ(program.placement()[0].bytes_out, 0);
  Executor executor(program);
  for (int32_t run = 1; run <= 10; ++run) {
    EXPECT_EQ(add(executor, 2), 2 * run);
  }
  EXPECT_EQ(executor.statistics().devices.bytes_in, 4000 + (10 * 4));  // the initial one went once
  EXPECT_EQ(executor.statistics().devices.bytes_out, 10 * 4);

  executor.release_memory();
  EXPECT_THAT(executor.state("sum").values<int32_t>(), testing::Each(20));
  EXPECT_EQ(add(executor, 1), 21);
  executor.set_state("sum", Tensor::from({1000}, std::vector<int32_t>(1000, 100)));
  EXPECT_EQ(add(executor, 1), 101);
  executor.reset();
  EXPECT_EQ(add(executor, 1), 1);
}

TEST_P(OnDevice, StateThatTheHostAlsoReadsCrossesEachRun) {
  Graph graph = running_sum(10);
  graph.output("all", graph.states()[0].next);
  Executor executor(compile_there(graph));
  EXPECT_EQ(add(executor, 2), 2);
  EXPECT_EQ(add(executor, 3), 5);
  EXPECT_EQ(executor.statistics().devices.bytes_in, 2 * 44);
}

TEST_P(OnDevice, AKernelsErrorNamesTheDeviceThePartitionAndTheNodeAndKeepsTheState) {
  Graph graph = running_sum(4);
  graph.set_source("lookup");
  graph.output("z", gather(graph.states()[0].next, graph.inputs()[0].value));
  Executor executor(compile_there(graph));
  EXPECT_EQ(add(executor, 3), 3);
  for (const std::string& text : {"device '" + GetParam().backend + "', partition 0",
                                  std::string("node 'lookup': Gather: the index 4")}) {
    EXPECT_TRUE(fails([&] { add(executor, 4); }, ErrorCode::bad_argument, text));
  }
  EXPECT_EQ(add(executor, 1), 4);
  EXPECT_EQ(executor.statistics().devices.starts, 1);
}

TEST_P(OnDevice, ADescriptorReachesItWithNoCopyWhereMemoryIsShared) {
  const Graph graph = products(2);
  const NamedTensors inputs = batch_of(5);
  const int file = memfd_create("test", MFD_CLOEXEC);
  ASSERT_EQ(ftruncate(file, 200'000), 0);
  const Buffer x = Buffer::map(file, Access::read_write, 70'001, 5 * size_t{64});
  const Buffer y = Buffer::map(file, Access::read_write, 150'003);
  close(file);

  const Program program = compile_there(graph);
  Executor executor(program);
  Bindings bindings(program);
  bindings.bind_input("x", x, Shape{5, 64});
  bindings.bind_output("y", y);
  executor.run(bindings);
  const size_t requests = executor.statistics().devices.requests;
  std::copy_n(inputs[0].tensor.data(), x.size(), x.data());
  executor.run(bindings);
  EXPECT_TRUE(matches(Tensor::borrow(DataType::u8, {5, 64}, y.data()), on_cpu(graph, inputs)));
  const DeviceStatistics crossed = executor.statistics().devices;
  EXPECT_EQ(crossed.requests, requests + 1);
  EXPECT_EQ(crossed.bytes_in + crossed.bytes_out, GetParam().over_streams ? 4 * x.size() : 0);
}

TEST_P(OnDevice, AnObserverSeesItsCommandsBetweenTheTransfers) {
  struct Log final : Observer {
    std::vector<std::string> kernels;
    Interval::Clock::time_point last;

    void on_command(const ObservedCommand& command) override {
      kernels.emplace_back(command.kernel);
      EXPECT_EQ(command.backend, GetParam().backend);
      EXPECT_EQ(command.remote, !kernels.back().starts_with("Transfer"));
      EXPECT_LE(last, command.tasks.front().time.start);
      EXPECT_GT(command.tasks.front().time.seconds(), 0);
      last = command.tasks.back().time.end;
    }
  } log;
  Executor(compile_there(products(2)), {.threads = 1, .observer = &log}).run(batch_of(2));
  EXPECT_THAT(log.kernels,
              ElementsAre("TransferIn", "IntegerConvolution", "IntegerConvolution", "TransferOut"));
}

TEST_P(OnDevice, AFileKeepsItsPackedWeights) {
  const Graph graph = products(2);
  const Program loaded = load(compile_there(graph).to_bytes(),
                              {.device_command = GetParam().options().device_command});
  EXPECT_THAT(loaded.notices(), ElementsAre());
  EXPECT_EQ(loaded.placement()[0].backend, GetParam().backend);
  EXPECT_TRUE(matches(Executor(loaded).run(batch_of(2))[0].tensor, on_cpu(graph, batch_of(2))));
}

TEST_P(OnDevice, ItsArenaCountsAgainstTheBudget) {
  Executor executor(compile_there(products(3)), {.memory_budget = 100'000});
  executor.run(batch_of(2));
  EXPECT_GE(executor.statistics().arena_bytes, 2 * 64);
  EXPECT_TRUE(fails([&] { executor.run(batch_of(1000)); }, ErrorCode::limit, "memory budget"));
}

TEST_P(OnDevice, TakesALayerOnlyIfItsTilesFitItsScratch) {
  for (const int64_t channels : {96, 1024}) {
    Sketch s;
    const Tensor weights = random_tensor({channels, 1, 31, 31}, 1, DataType::u8, 0, 255);
    s.add(op::IntegerConv{.groups = channels, .result = {DataType::i32}},
          {s.input({1, 31, 40, channels}, DataType::u8, 0, 255), s.graph.constant(weights)});
    const Program program = compile_there(s.graph);
    const bool fits = channels == 96 || GetParam().backend == "device";
    EXPECT_EQ(program.placement()[0].reason.empty(), fits);
    EXPECT_TRUE(matches(Executor(program).run(s.inputs)[0].tensor, on_cpu(s.graph, s.inputs)));
  }
}

TEST_P(OnDevice, ADescriptorBeyondItsAddressSpaceIsCopied) {
  const int file = memfd_create("test", MFD_CLOEXEC);
  ASSERT_EQ(ftruncate(file, int64_t{5} << 30), 0);
  const Program program = compile_there(running_sum(1));
  Bindings bindings(program);
  const Buffer x = Buffer::map(file, Access::read_write);
  close(file);
  *x.data() = std::byte{7};
  bindings.bind_input("x", x);
  Executor(program).run(bindings);
  EXPECT_THAT(bindings.output("y").values<int32_t>(), ElementsAre(7));
}

INSTANTIATE_TEST_SUITE_P(Ways, OnDevice, testing::ValuesIn(kWays),
                         testing::PrintToStringParamName());

TEST(Device, RunsShapeArithmeticAndAttention) {
  Executor executor(compile(encoder(), {.backends = {"device"}, .strict = true}));
  for (const NamedTensors& inputs : {tokens(1, 7), tokens(3, 20)}) {
    EXPECT_TRUE(matches(executor.run(inputs)[0].tensor, on_cpu(encoder(), inputs), 0));
  }
}

}  // namespace
}  // namespace trivet::test

// What the `opencl` backend asks of its driver, and what it does when that fails.
#include <sys/wait.h>
#include <unistd.h>

#include "backend/cases.h"
#include "backend/opencl/hardware.h"
#include "backend/opencl_driver.h"
#include "trivet/compile.h"
#include "trivet/executor.h"
#include "trivet/load.h"
#include "trivet/observer.h"
#include "trivet/verify.h"

namespace trivet::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t kWidth = 128;
constexpr size_t kRowBytes = kWidth * sizeof(float);

Graph layers(int count = 3) {
  Graph graph;
  Value x = graph.input("x", DataType::f32, {Dim::symbol("batch"), kWidth});
  for (int i = 0; i < count; ++i) {
    x = matmul(x, graph.constant(random_tensor({kWidth, kWidth}, i, DataType::f32, -0.15, 0.15)));
  }
  graph.output("y", x);
  return graph;
}

NamedTensors rows(int64_t count) {
  return {{"x", random_tensor({count, kWidth}, count)}};
}

struct Kernels final : Observer {
  void on_command(const ObservedCommand& command) override {
    names.emplace_back(command.kernel);
    EXPECT_GE(command.tasks[0].time.start, std::exchange(end, command.tasks[0].time.end));
  }

  std::vector<std::string> names;
  Interval::Clock::time_point end = Interval::Clock::now();
};

struct OpenCl : testing::Test {
  testing::AssertionResult is_right(Executor& executor, int64_t count = 40) {
    return matches(executor.run(rows(count))[0].tensor, cpu.run(rows(count))[0].tensor);
  }

  Driver driver;
  const Graph graph = layers();
  const CompileOptions options{.backends = {"opencl"}, .strict = true};
  const Program program = compile(graph, options);
  Executor cpu{compile(graph)};
};

TEST_F(OpenCl, AWarmRunSendsItsInputAndWaitsOnce) {
  driver.pretend<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY, CL_FALSE);
  Executor executor(program);
  EXPECT_TRUE(is_right(executor, 200));
  driver.calls.clear();
  EXPECT_TRUE(is_right(executor, 200));
  const std::map<std::string, int> expected = {{"clEnqueueWriteBuffer", 1},
                                               {"clEnqueueNDRangeKernel", 3},
                                               {"clEnqueueReadBuffer", 1},
                                               {"clEnqueueMarkerWithWaitList", 1},
                                               {"clFlush", 1},
                                               {"clWaitForEvents", 1},
                                               {"clReleaseEvent", 1}};
  EXPECT_EQ(driver.calls, expected);
  EXPECT_EQ(executor.statistics().devices.bytes_in, 2 * 200 * kRowBytes);
  EXPECT_EQ(executor.statistics().arena_bytes, 4 * 200 * kRowBytes);
}

TEST_F(OpenCl, WeightsAreSentOnceForAllShapesAndExecutors) {
  driver.pretend<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY, CL_FALSE);
  Executor first(program, {.cached_plans = 1});
  Executor second(compile(graph, options));
  for (const int64_t count : {40, 300, 0, 41}) {
    EXPECT_TRUE(is_right(first, count));
    EXPECT_TRUE(is_right(second, count));
  }
  EXPECT_EQ(first.statistics().devices.weight_bytes, 3 * kWidth * kRowBytes);
  EXPECT_EQ(second.statistics().devices.weight_bytes, 0);
}

TEST_F(OpenCl, LargeTensorsAreNotCopiedWhereMemoryIsShared) {
  driver.pretend<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY, CL_TRUE);
  Executor executor(program);
  for (const int64_t count : {200, 300, 200}) {
    EXPECT_TRUE(is_right(executor, count));
  }
  const DeviceStatistics counts = executor.statistics().devices;
  EXPECT_EQ(counts.weight_bytes + counts.bytes_in + counts.bytes_out, 0);

  driver.failing = "clCreateBuffer";
  EXPECT_TRUE(is_right(executor, 200));
  EXPECT_EQ(executor.statistics().devices.bytes_in, 200 * kRowBytes);

  driver.pretend<cl_device_type>(CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU);
  driver.pretend<cl_uint>(CL_DEVICE_VENDOR_ID, 0x13b5);
  Executor mali(program);
  EXPECT_TRUE(is_right(mali, 200));
  EXPECT_EQ(mali.statistics().devices.bytes_out, 200 * kRowBytes);
}

TEST_F(OpenCl, InputsThatOverlapAreCopied) {
  Graph sum;
  sum.output("y",
             sum.input("a", DataType::f32, {1 << 16}) + sum.input("b", DataType::f32, {1 << 16}));
  const Tensor x = random_tensor({1 << 16}, 1);
  Executor executor(compile(sum, options));
  EXPECT_EQ(executor.run({{"a", x}, {"b", x}})[0].tensor.values<float>()[9],
            2 * x.values<float>()[9]);
  EXPECT_EQ(executor.statistics().devices.bytes_in, 2 * x.byte_size());
}

TEST_F(OpenCl, RunsAfterItsArenaIsGivenBack) {
  Executor executor(program);
  EXPECT_TRUE(is_right(executor));
  executor.release_memory();
  EXPECT_TRUE(is_right(executor));
}

TEST_F(OpenCl, StateStaysWithTheHost) {
  Graph counter;
  const Value total = counter.state("total", Constant(Tensor::zeros(DataType::f32, {1 << 16})));
  counter.assign(total, total + counter.input("x", DataType::f32, {}));
  Executor executor(compile(counter, options));
  for (const float x : {1, 2, 4}) {
    executor.run({{"x", Tensor::from<float>({}, {x})}});
  }
  EXPECT_EQ(executor.state("total").values<float>().back(), 7);
}

TEST_F(OpenCl, AnObserverSeesEachKernelBetweenTheTransfers) {
  Kernels kernels;
  Executor(program, {.observer = &kernels}).run(rows(40));
  EXPECT_THAT(kernels.names,
              ElementsAre("TransferIn", "product", "product", "product", "TransferOut"));
}

TEST_F(OpenCl, NamesTheFirstIndexThatIsOutOfRange) {
  Graph lookup;
  lookup.output("y", gather(lookup.constant(random_tensor({5, 300}, 1)),
                            lookup.input("i", DataType::i64, {4})));
  Executor executor(compile(lookup, options));
  const auto run = [&](int64_t index) {
    executor.run({{"i", Tensor::from<int64_t>({4}, {0, index, 1, 4 * index})}});
  };
  EXPECT_TRUE(fails([&] { run(-(int64_t{1} << 40)); }, ErrorCode::bad_argument,
                    "the index -1099511627776 is out of range: it must be from -5 to 4"));
  EXPECT_NO_THROW(run(1));
}

TEST_F(OpenCl, EachFailedCallIsToldOfAndTheNextRunIsRight) {
  driver.pretend<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY, CL_FALSE);
  struct Deaf final : Observer {
    void on_command(const ObservedCommand& /*command*/) override {}
  } observer;
  driver.rename("one that has built nothing");
  driver.calls.clear();
  Executor(program, {.observer = &observer}).run(rows(40));
  const std::map<std::string, int> made = driver.calls;
  EXPECT_GT(made.size(), 20);
  for (const auto& [call, count] : made) {
    for (const int passes : {0, count - 1}) {
      if (call.starts_with("clRelease") || call == "clBuildProgram") {
        continue;
      }
      driver.rename(call + std::to_string(passes) + std::to_string(count));
      driver.failing = call;
      driver.passes = count > 1 ? passes : 0;
      std::optional<Executor> executor;
      EXPECT_THAT(
          [&] { executor.emplace(program, ExecutorOptions{.observer = &observer}).run(rows(40)); },
          testing::ThrowsMessage<Error>(HasSubstr(call + " gave the status -5")));
      driver.failing.clear();
      EXPECT_TRUE(!executor || is_right(*executor)) << call;
      if (count == 1) {
        break;
      }
    }
  }
}

TEST_F(OpenCl, ATileThatDoesNotBuildOrLaunchGivesWayToAnother) {
  driver.rename("a small one");
  driver.failing = "clBuildProgram";
  driver.failure = CL_OUT_OF_HOST_MEMORY;
  Executor executor(program);
  EXPECT_TRUE(is_right(executor));
  EXPECT_EQ(driver.calls["clBuildProgram"], 2);

  Graph sine;
  sine.output("y", unary(UnaryFunction::sin, sine.input("x", DataType::f32, {40, kWidth})));
  driver.passes = 0;
  EXPECT_TRUE(fails([&] { Executor(compile(sine, options)).run(rows(40)); }, ErrorCode::unsupported,
                    "cannot build arithmetic.cl"));

  CompileOptions tuning = options;
  tuning.tune = true;
  tuning.measuring.progress = [&](size_t done, size_t) {
    driver.failing = done == 3 ? "clEnqueueNDRangeKernel" : "";
    driver.failure = CL_OUT_OF_RESOURCES;
    driver.passes = 0;
  };
  Executor tuned(compile(graph, tuning));
  EXPECT_TRUE(is_right(tuned));
}

TEST_F(OpenCl, ALostDeviceCanGiveWayToTheCpu) {
  Executor executor(program, {.on_device_loss = OnDeviceLoss::cpu});
  driver.failing = "clWaitForEvents";
  EXPECT_TRUE(fails([&] { executor.run(rows(40)); }, ErrorCode::device_lost,
                    "device 'opencl', partition 0"));
  EXPECT_TRUE(is_right(executor));
  EXPECT_TRUE(executor.statistics().moved_to_cpu);
}

TEST_F(OpenCl, ALackOfMemoryIsALimitAndNoLoss) {
  driver.pretend<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE, 1 << 20);
  Executor executor(program);
  EXPECT_TRUE(fails([&] { executor.run(rows(4000)); }, ErrorCode::limit, "the most is 1048576"));
  driver.failing = "clEnqueueNDRangeKernel";
  driver.failure = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  EXPECT_TRUE(fails([&] { executor.run(rows(40)); }, ErrorCode::limit, "out of memory"));
  EXPECT_TRUE(is_right(executor));
  EXPECT_EQ(executor.statistics().devices.losses, 0);
}

TEST_F(OpenCl, AStopEndsALongRunBeforeAllIsQueued) {
  constexpr int kLayers = 400;
  Executor executor(compile(layers(kLayers), options));
  const NamedTensors inputs = rows(4000);
  std::stop_source stop;
  static std::stop_source* stopper = nullptr;
  static const auto wait = opencl::api().clWaitForEvents;
  stopper = &stop;
  opencl::api().clWaitForEvents = [](cl_uint count, const cl_event* events) {
    stopper->request_stop();
    return wait(count, events);
  };
  EXPECT_TRUE(
      fails([&] { executor.run(inputs, {.stop = stop.get_token()}); }, ErrorCode::cancelled, ""));
  EXPECT_LT(driver.calls["clEnqueueNDRangeKernel"], kLayers / 2);
}

TEST_F(OpenCl, AForkedProcessIsRefusedAndCompilesForTheCpu) {
  std::optional<Executor> executor(program);
  EXPECT_TRUE(is_right(*executor));
  const pid_t child = fork();
  if (child == 0) {
    const bool is_refused =
        fails([&] { executor->run(rows(40)); }, ErrorCode::device_lost, "forked");
    executor.emplace(compile(graph, {.backends = {"opencl", "cpu"}}));
    _exit(is_refused && is_right(*executor) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(OpenCl, ATunedFileBuildsNothingOnItsDevice) {
  std::vector<size_t> steps;
  CompileOptions tuning = options;
  tuning.tune = true;
  tuning.measuring = {.sample_inputs = rows(40), .progress = [&](size_t done, size_t total) {
                        steps.push_back(total - done);
                      }};
  const std::vector<std::byte> file = compile(graph, tuning).to_bytes();
  EXPECT_THAT(steps, ElementsAre(11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0));

  // To this process it is a new device, and to the file the same.
  driver.pretend<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS, 77);
  driver.calls.clear();
  Executor executor(load(file));
  for (const int64_t count : {40, 33, 47}) {
    EXPECT_TRUE(is_right(executor, count));
  }
  EXPECT_THAT(executor.program().notices(), ElementsAre());
  EXPECT_EQ(driver.calls["clCreateProgramWithSource"], 0);
  EXPECT_EQ(driver.calls["clCreateProgramWithBinary"], 1);

  driver.pretend<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS, 78);
  driver.failing = "clCreateProgramWithBinary";
  Executor refused(load(file));
  EXPECT_TRUE(is_right(refused));
  EXPECT_EQ(refused.statistics().devices.builds, 1);

  tuning.measuring = {.sample_inputs = rows(1)};
  const std::vector<std::byte> twice = compile(file, tuning).to_bytes();
  driver.pretend<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS, 79);
  Executor both(load(twice));
  EXPECT_TRUE(is_right(both, 40) && is_right(both, 1));
  EXPECT_EQ(both.statistics().devices.builds, 0);

  driver.rename("another");
  EXPECT_THAT(load(file).notices(), ElementsAre(HasSubstr("not tuned for 'another")));
  EXPECT_EQ(load(compile(file, tuning).to_bytes()).tuned_devices().size(), 2);
}

TEST_F(OpenCl, ANamedNodeKeepsFullPrecisionInAFileToo) {
  driver.say(CL_DEVICE_EXTENSIONS, "cl_khr_fp16 cl_khr_fp64");
  for (const size_t kept : {0, 1, 2}) {
    CompileOptions relaxed = options;
    relaxed.precision = Precision::relaxed;
    relaxed.full_precision = {program.placement()[kept].node};
    const Verification found = verify(load(compile(graph, relaxed).to_bytes()), rows(40));
    EXPECT_EQ(found.fault, "");
    ASSERT_EQ(found.commands.size(), 3);
    for (size_t i = 0; i < 3; ++i) {
      EXPECT_EQ(found.commands[i].own_error < 1e-5, i == kept) << i << " with " << kept << " kept";
    }
  }
}

TEST(OpenClHardware, IsChosenByIndexOrByName) {
  const std::vector<opencl::Hardware> list = {
      {.name = "cpu-haswell", .platform = "PoCL", .type = CL_DEVICE_TYPE_CPU},
      {.name = "Mali-G610", .platform = "ARM", .type = CL_DEVICE_TYPE_GPU, .shares_memory = true},
      {.name = "RTX 4090", .platform = "NVIDIA", .type = CL_DEVICE_TYPE_GPU},
      {.name = "Mali-T604",
       .platform = "ARM",
       .type = CL_DEVICE_TYPE_GPU,
       .obstacle = "it is old"}};
  for (const auto& [wanted, index] : std::map<std::string, size_t>{
           {"", 2}, {"0", 0}, {"1", 1}, {"mali", 1}, {"pocl", 0}, {"4090", 2}}) {
    EXPECT_EQ(&opencl::choose_hardware(list, wanted), &list[index]) << wanted;
  }
  for (const char* wanted : {"4", "3", "T604", "Adreno"}) {
    EXPECT_TRUE(fails([&] { opencl::choose_hardware(list, wanted); }, ErrorCode::bad_argument,
                      "(it is old)"));
  }
}

}  // namespace
}  // namespace trivet::test

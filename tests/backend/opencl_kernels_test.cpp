// The OpenCL kernels where the conformance cases do not take them. Those of `Small` are small
// enough for Oclgrind, which also finds races and accesses out of bounds.
#include <cmath>

#include "backend/cases.h"
#include "backend/dice.h"
#include "backend/opencl_driver.h"
#include "program/program_data.h"
#include "runtime/device_pool.h"
#include "trivet/compile.h"
#include "trivet/executor.h"

namespace trivet::test {
namespace {

using enum DataType;

Program on(const char* backend, const Sketch& s, Precision precision = Precision::full) {
  return compile(
      s.graph, {.backends = {backend}, .strict = true, .precision = precision, .optimize = false});
}

void expect_right(const Sketch& s, const Program& program, const ExecutorOptions& options = {},
                  double tolerance = 2e-5) {
  const NamedTensors expected = Executor(on("reference", s)).run(s.inputs);
  const NamedTensors found = Executor(program, options).run(s.inputs);
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_TRUE(matches(found[i].tensor, expected[i].tensor, tolerance))
        << to_string(s.graph.outputs()[i].value.producer()->op());
  }
}

void expect_right(const Sketch& s) {
  expect_right(s, on("opencl", s));
}

Value bytes(Sketch& s, const Shape& shape) {
  return s.input(shape, u8, 0, 256);
}

Value constant(Sketch& s, const Shape& shape, DataType dtype, double low, double high) {
  return s.graph.constant(random_tensor(shape, s.graph.value_count(), dtype, low, high));
}

void add_float_layers(Sketch& s) {
  const op::Window window{.strides = {2, 1}, .pads = {1, 1, 1, 0}};
  s.add(op::Conv{window, 2, kRelu6}, {s.input({2, 4, 5, 6}), s.weights({10, 3, 3, 2}),
                                      s.weights({10}), s.temporary({2, 2, 5, 10})});
  s.add(op::Conv{window, 6}, {s.input({1, 4, 6, 6}), s.weights({6, 1, 3, 3}), s.weights({6})});
  s.add(op::ConvTranspose{window, 2},
        {s.input({1, 3, 4, 4}), s.weights({4, 3, 3, 2}), s.weights({6})});
  s.add(op::MatMul{true, true}, {s.input({2, 7, 5}), s.input({9, 7})});
  s.add(op::Attention{.causal = true},
        {s.input({1, 2, 3, 5}), s.input({1, 1, 9, 5}), s.input({1, 1, 9, 6}), s.input({9})});
}

void add_integer_layers(Sketch& s) {
  for (const DataType dtype : {u8, i16}) {
    for (const int64_t groups : {1, 6}) {
      s.add(
          op::IntegerConv{{.pads = {1, 1, 1, 1}}, groups, {dtype, 1, 3}},
          {s.input({1, 3, 5, 6}, dtype, 0, 256), constant(s, {6, 6 / groups, 3, 3}, i8, -128, 128),
           constant(s, {}, i32, 90, 130), constant(s, {6}, i32, -5, 5),
           constant(s, {6}, i32, -999, 999), constant(s, {6}, f32, 1e-3, 2e-3)});
    }
  }
}

void add_teams(Sketch& s) {
  for (const int64_t axis : {1, 2}) {
    const Value x = s.input({3, 19, 37});
    s.add(op::Softmax{axis}, {s.temporary({3, 19, 37})});
    s.output(reduce(Reduction::mean, x, {axis}));
    s.add(op::ArgExtreme{axis}, {x});
    s.add(op::IntegerReduce{{Reduction::mean}, {9, 0.9F}}, {bytes(s, {3, 19, 37}), s.list({axis})});
  }
  s.add(op::LayerNorm{}, {s.temporary({5, 70}), s.weights({70}), s.weights({70})});
  s.add(op::GroupNorm{2}, {s.input({2, 300, 6}), s.weights({6}), s.weights({6})});
  s.add(op::DynamicQuantize{1}, {s.input({70, 20})});
  s.add(op::IntegerSoftmax{256}, {bytes(s, {3, 41}), constant(s, {256}, i32, 1, 1e6)});
}

void add_the_rest(Sketch& s) {
  const Value x = s.input({2, 9, 35});
  const Value levels = bytes(s, {1, 5, 6, 7});
  const op::Pool pool{Reduction::mean, {3, 2}, {.pads = {1, 1, 1, 1}}};
  const op::Resize linear{.interpolation = op::Interpolation::linear, .axes = {1, 2}};
  s.output(transpose(x, {0, 2, 1}));
  s.output(concat({levels, slice(levels, 3, -1, 0, -2)}, 3));
  s.output(gather(x, s.input({4}, i32, -9, 9), 1));
  s.add(op::ScatterNd{}, {x, s.given(Tensor::from<int64_t>({2, 1}, {1, 1})), s.input({2, 9, 35})});
  s.output(select(binary(BinaryFunction::less, x, s.input({35})), x + x, cast(cast(x, f16), f32)));
  s.output(cast(levels, i64) * s.input({7}, i64, -9, 9));
  s.add(linear, {x, {}, {}, s.list({5, 41})});
  s.add(pool, {s.input({1, 5, 6, 7})});
  s.add(op::IntegerPool{pool, {7, 0.7F}}, {levels});
  s.add(op::IntegerResize{linear, {7, 0.7F}}, {levels, {}, {}, s.list({9, 4})});
  s.add(op::IntegerBinary{false, {3, 99}, {200, 70}, 0.01F}, {levels, bytes(s, {7})});
  s.add(op::Lookup{}, {levels, s.input({256})});
  s.output(dequantize(quantize(x, i8, {{0.01F}, {3}})));
}

Sketch every_kernel() {
  Sketch s;
  for (const auto add : {add_float_layers, add_integer_layers, add_teams, add_the_rest}) {
    add(s);
  }
  return s;
}

// The trials pass through each tile, since a shallow product has no splits to try.
void expect_right_in_every_trial(const Sketch& s) {
  const Program program = on("opencl", s);
  const Threads threads(1);
  const OpenDevice open = threads.devices().open(program.data().devices, 1).front();
  open.device->tune([&] { expect_right(s, program, {.shared_threads = threads}); },
                    [](size_t, size_t) {});
}

TEST(SmallOpenCl, EveryKernelIsRight) {
  expect_right(every_kernel());
}

TEST(SmallOpenCl, ASplitProductIsRight) {
  Driver driver;
  driver.pretend<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS, 64);
  driver.pretend<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE, 16);
  Sketch s;
  s.add(op::MatMul{.activation = kRelu6},
        {s.input({2, 3, 301}), s.weights({2, 301, 5}), s.weights({5}), s.temporary({2, 3, 5})});
  s.add(op::IntegerConv{.result = {i32}},
        {bytes(s, {1, 4, 4, 31}), constant(s, {5, 31, 3, 3}, i8, -128, 128)});
  expect_right(s);
  EXPECT_EQ(driver.calls["clEnqueueNDRangeKernel"], 5);
}

TEST(SmallOpenCl, RelaxedProductsRoundWhereTheDeviceHasHalves) {
  Driver driver;
  Sketch s;
  add_float_layers(s);
  const Program relaxed = on("opencl", s, Precision::relaxed);
  driver.say(CL_DEVICE_EXTENSIONS, "cl_khr_fp64");
  expect_right(s, relaxed);
  const NamedTensors full = Executor(relaxed).run(s.inputs);
  driver.say(CL_DEVICE_EXTENSIONS, "cl_khr_fp16 cl_khr_fp64");
  expect_right(s, relaxed, {}, 0x1p-8);
  EXPECT_FALSE(matches(Executor(relaxed).run(s.inputs)[0].tensor, full[0].tensor, 2e-5));
  expect_right(s);
}

TEST(OpenClKernels, AreRightInEveryTile) {
  Sketch s;
  s.add(op::Conv{{.pads = {1, 0, 1, 1}}}, {s.input({1, 12, 13, 6}), s.weights({261, 6, 3, 2})});
  s.add(op::MatMul{}, {s.input({131, 1001}), s.weights({1001, 30})});
  s.add(op::IntegerMatMul{.result = {i32}},
        {bytes(s, {133, 37}), constant(s, {37, 259}, i8, -128, 128)});
  expect_right_in_every_trial(s);
}

TEST(OpenClKernels, ShareOutAFewLongLines) {
  Driver driver;
  driver.pretend<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS, 80);
  Sketch s;
  for (const Reduction reduction : {Reduction::mean, Reduction::sum}) {
    s.output(reduce(reduction, s.input({2, 56, 57, 33}), {1, 2}));
    s.add(op::IntegerReduce{{reduction}, {120, reduction == Reduction::mean ? 9 : 0.003F}},
          {bytes(s, {2, 56, 57, 33}), s.list({1, 2})});
  }
  s.output(reduce(Reduction::maximum, s.input({90000}), {0}));
  s.output(reduce(Reduction::minimum, s.input({3, 1024}, i8, -120, 120), {1}));
  expect_right(s);
  EXPECT_EQ(driver.calls["clEnqueueNDRangeKernel"], 12);
}

TEST(OpenClKernels, KeepWithinTheItemsThatTheDriverAllows) {
  Driver driver;
  driver.most_items = 24;
  expect_right(every_kernel());
}

TEST(OpenClKernels, HaveTheFunctionsThatTheCpuLacks) {
  Sketch s;
  for (int f = static_cast<int>(UnaryFunction::tan); f < static_cast<int>(UnaryFunction::is_nan);
       ++f) {
    s.output(unary(static_cast<UnaryFunction>(f), s.input({99}, f32, -1.4, 1.4)));
  }
  const Value odd = s.given(Tensor::from<float>({2, 4}, {-2, NAN, 3, NAN, -0.0, -1, 0, -1}));
  s.output(unary(UnaryFunction::sign, odd));
  s.output(binary(BinaryFunction::power, s.input({99}, f32, -2, 2),
                  s.given(Tensor::from<float>({3, 1}, {2, 0.5, -3}))));
  for (int i = 0; i < 4; ++i) {
    s.add(op::ArgExtreme{.axis = 1, .largest = i < 2, .last_of_equals = i % 2 == 0}, {odd});
  }
  s.add(op::Attention{}, {s.input({1, 1, 2, 0}), s.input({1, 1, 3, 0}), s.input({1, 1, 3, 4})});
  const op::Pool whole{Reduction::mean, {3, 4, 5}};
  s.add(whole, {s.input({2, 3, 4, 5, 6})});
  s.add(whole, {s.input({2, 4, 6, 7, 6})});
  s.add(op::IntegerResize{{.interpolation = op::Interpolation::linear, .axes = {1}},
                          {5, 0.9F, {i16}}},
        {s.input({2, 5, 3}, i16, -32768, 32768), {}, {}, s.list({13})});
  expect_right(s);
}

// Ties and near ties, where a product or a quotient that is rounded otherwise changes a byte.
TEST(OpenClKernels, RoundAsTheRuleSays) {
  Sketch s;
  const Value wide = s.input({1 << 18}, i32, -0x1p24, 0x1p24);
  for (const float multiplier : {0.5F, 1.0F / 3, 0.0018F, 100.7F}) {
    for (const DataType to : {i8, i16, i32}) {
      s.add(op::IntegerBinary{.multiplier = multiplier, .result = {to}}, {wide});
    }
    s.add(op::IntegerMatMul{.result = {i16}},
          {bytes(s, {512, 16}),
           constant(s, {16, 512}, i8, -128, 128),
           {},
           {},
           {},
           constant(s, {512}, f32, multiplier, multiplier * 1.01)});
    s.output(quantize(s.input({1 << 18}, f32, -3e4 * multiplier, 3e4 * multiplier), i16,
                      {{multiplier}, {0}}));
  }
  expect_right(s);
}

TEST(OpenClKernels, LongAttentionTakesItsQueriesInTurns) {
  Sketch s;
  const Value x = s.input({1, 2, 3000, 2});
  s.add(op::Attention{.causal = true}, {x, x, x, s.input({3000, 3000})});
  Executor executor(on("opencl", s));
  EXPECT_TRUE(matches(executor.run(s.inputs)[0].tensor,
                      Executor(on("cpu", s)).run(s.inputs)[0].tensor, 2e-5));
  const size_t mask = s.inputs[1].tensor.byte_size();  // as large as one head's scores
  EXPECT_LT(executor.statistics().arena_bytes - mask, 2 * mask);
}

}  // namespace
}  // namespace trivet::test

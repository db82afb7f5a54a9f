// Every instruction set's micro-kernels against the plain loops, at every tail size.
#include <cmath>
#include <cstdlib>
#include <map>

#include "simd/guarded.h"

namespace trivet::kernels {
namespace {

constexpr std::array kReductions = {Reduction::sum, Reduction::product, Reduction::minimum,
                                    Reduction::maximum};

TEST_P(MicroKernelTest, MultipliesPanels) {
  for (int64_t rows = 1; rows <= 14; ++rows) {
    for (int64_t columns = 1; columns <= layout().width; ++columns) {
      const int64_t variant = rows + columns;
      ASSERT_TRUE(agrees([&](const MicroKernels& micro, Memory& memory) {
        const int64_t depth = variant % 11;
        const Extent extent{rows, columns};
        const Runs runs{1 + (variant % 2), depth + 2, depth + 1};
        const int64_t later = runs.count - 1;
        const Rows c = memory.rows(extent);
        const std::array addends = {Rows{}, memory.rows(extent), c};
        micro.multiply_panel({.extent = extent,
                              .depth = depth,
                              .a = memory.rows({rows, (later * runs.a_stride) + depth}),
                              .b = memory.rows({(later * runs.b_rows) + depth,
                                                round_up<int64_t>(columns, layout().lanes)}),
                              .runs = runs,
                              .bias = variant % 2 == 0 ? memory.floats(columns) : nullptr,
                              .addend = addends[variant % 3],
                              .c = c,
                              .clamp = variant % 5 == 0 ? Clamp{0, 1} : Clamp{}});
      })) << rows
          << " by " << columns;
    }
  }
}

TEST_P(MicroKernelTest, RoundsToBf16AndMultipliesThat) {
  if (GetParam() != InstructionSet::plain && !traits_of(GetParam()).bf16) {
    return;
  }
  const std::array<float, 3> odd = {1 + 0x1p-8F, 1 + 0x3p-8F, -kInfinity};  // two ties
  std::array<uint16_t, 4> halves = {1, 1, 1, 1};
  tuned().pair_columns({odd.data()}, {reinterpret_cast<float*>(halves.data())}, {1, 3});
  EXPECT_THAT(halves, testing::ElementsAre(0x3f80, 0x3f82, 0xff80, 0));

  for (int64_t columns = 1; columns <= layout().width; ++columns) {
    const Extent extent{1 + (columns % 13), columns};
    const int64_t depth = 1 + (columns * 7 % 40);
    const int64_t steps = (depth + 1) / 2;
    const int64_t width = round_up<int64_t>(columns, layout().lanes);
    const auto multiply = [&](const MicroKernels& micro, Memory& memory, bool only_rounds) {
      const Rows a = memory.rows({extent.rows, steps});
      const Rows b = memory.rows({steps, width});
      micro.pair_columns(memory.rows({extent.rows, depth}), a, {extent.rows, depth});
      micro.pair_rows(memory.rows({depth, columns}), b, {depth, columns});
      if (!only_rounds) {
        micro.multiply_panel({.bf16 = true,
                              .extent = extent,
                              .depth = steps,
                              .a = a,
                              .b = b,
                              .c = memory.rows(extent)});
      }
    };
    ASSERT_TRUE(agrees([&](auto& micro, auto& memory) { multiply(micro, memory, true); }, 0));
    ASSERT_TRUE(agrees([&](auto& micro, auto& memory) { multiply(micro, memory, false); }));
  }
}

TEST_P(MicroKernelTest, MixesRows) {
  for (int64_t columns = 1; columns <= 100; ++columns) {
    for (const int64_t size : {1, 2, 4}) {
      ASSERT_TRUE(agrees([&](const MicroKernels& micro, Memory& memory) {
        const int64_t taps = 1 + (columns % 4);
        const std::array<int64_t, 2> starts = {3, 0};
        const int64_t count = 3 + (taps * columns);
        const void* x = size == 4 ? static_cast<const void*>(memory.floats(count))
                                  : memory.integers<uint8_t>(size * count);
        micro.mix_rows({.x = x,
                        .element_size = size,
                        .starts = starts.data(),
                        .stride = columns,
                        .taps = taps,
                        .weights = memory.rows({2, taps}),
                        .bias = 0.5F,
                        .clamp = columns % 5 == 0 ? Clamp{0, kInfinity} : Clamp{},
                        .y = memory.rows({2, columns}),
                        .extent = {2, columns}});
      })) << columns
          << " elements of " << size;
    }
  }
}

TEST_P(MicroKernelTest, SlidesAlongLines) {
  for (int64_t variant = 0; variant < kSlidingVariants; ++variant) {
    ASSERT_TRUE(agrees([&](const MicroKernels& micro, Memory& memory) {
      const SlidingWindow window = sliding_window(memory, variant);
      micro.depthwise_lines(
          {.window = window,
           .input = memory.floats(window.y.input * window.x.input * window.channels),
           .bias = variant % 3 == 0 ? nullptr : memory.floats(window.channels),
           .output = memory.floats(window.y.output * window.x.output * window.channels),
           .clamp = {-100, 300}});
    })) << "variant "
        << variant;
  }
}

TEST_P(MicroKernelTest, ConvolvesDepthwise) {
  int64_t variant = 0;
  for (const int64_t kernel : {1, 2, 3, 5, 7}) {
    for (const int64_t stride : {1, 2, 3}) {
      for (int64_t outputs = 1; outputs <= 2 * layout().lanes + 2; ++outputs, ++variant) {
        const int64_t channels = 1 + (variant % (2 * layout().lanes + 1));
        const Axis axis{.input = std::max<int64_t>((outputs * stride) - (variant % 3), 1),
                        .output = outputs,
                        .kernel = kernel,
                        .stride = stride,
                        .dilation = variant % 7 == 0 ? 2 : 1,
                        .pad = variant % (kernel + 1)};
        ASSERT_TRUE(agrees([&](const MicroKernels& micro, Memory& memory) {
          const int64_t rows = variant % 4;
          micro.depthwise_row(
              {.axis = axis,
               .first = variant % 5 == 0 ? outputs / 2 : 0,
               .last = outputs,
               .channels = channels,
               .kernel_rows = rows,
               .input = memory.rows({rows, axis.input * channels}),
               .weights = memory.floats(rows * kernel * channels),
               .bias = variant % 2 == 0 ? memory.floats(channels) : nullptr,
               .residual = variant % 3 == 0 ? memory.floats(outputs * channels) : nullptr,
               .output = memory.floats(outputs * channels),
               .clamp = {-1, 2}});
        })) << "variant "
            << variant;
      }
    }
  }
}

TEST_P(MicroKernelTest, TransformsWinogradTiles) {
  for (const int64_t channels : widths()) {
    for (const int64_t tile : {2, 4}) {
      ASSERT_TRUE(agrees([&](const MicroKernels& micro, Memory& memory) {
        const Extent places{(tile + 2) * (tile + 2), channels};
        const ConstRows x = memory.rows(places);
        WinogradInput input{.tile = tile, .channels = channels, .places = memory.rows(places)};
        std::generate_n(input.pixels.begin(), places.rows, [&, i = 0]() mutable { return x[i++]; });
        micro.winograd_input(input);

        const Extent pixels{1 + (channels % tile), 1 + (channels / 4 % tile)};
        const Rows output = memory.rows({pixels.rows, pixels.columns * channels});
        micro.winograd_output({.tile = tile,
                               .channels = channels,
                               .places = x,
                               .pixels = pixels,
                               .output = output,
                               .pixel_stride = channels,
                               .bias = channels % 2 == 0 ? memory.floats(channels) : nullptr,
                               .residual = channels % 3 == 0 ? output.data : nullptr,
                               .clamp = {-9, 50}});
      })) << channels
          << " channels, tile " << tile;
    }
  }
}

TEST_P(MicroKernelTest, CombinesAndMovesElements) {
  using enum BinaryFunction;
  for (const int64_t width : widths()) {
    ASSERT_TRUE(agrees([&](const MicroKernels& micro, Memory& memory) {
      const Extent extent{1 + (width % 21), width};
      const auto operand = [&](bool repeated) {
        return Broadcast{memory.rows({extent.rows, repeated ? 1 : width}), repeated};
      };
      for (const BinaryFunction function :
           {add, subtract, multiply, divide, minimum, maximum, prelu}) {
        const Broadcast a = operand(width % 3 == 0);
        const Broadcast b = operand(width % 4 == 0);
        micro.binary(function, a, b, memory.rows(extent), extent);
      }
      const ConstRows x = memory.rows(extent);
      const Broadcast other = operand(width % 2 == 0);
      micro.multiply_add(x, other, x, memory.rows(extent), extent);
      micro.copy(other, memory.rows(extent), extent);
      micro.transpose(x, memory.rows({width, extent.rows}), {width, extent.rows});
      micro.unary({UnaryFunction::gelu}, x, memory.rows(extent), extent);
    })) << "width "
        << width;
  }
}

TEST_P(MicroKernelTest, JoinsPlanes) {
  for (const int64_t count : widths()) {
    for (const int64_t size : {1, 4}) {
      const int64_t bytes = count * size;
      ASSERT_TRUE(agrees(
          [&](const MicroKernels& micro, Memory& memory) {
            const ConstByteRows planes{memory.integers<uint8_t>((3 * bytes) + 8), bytes + 4};
            micro.join_planes(planes, size, memory.integers<uint8_t>(3 * bytes), count);
          },
          0))
          << count << " of " << size;
    }
  }
}

TEST_P(MicroKernelTest, ReducesAndNormalises) {
  for (const int64_t width : widths()) {
    ASSERT_TRUE(agrees([&](const MicroKernels& micro, Memory& memory) {
      const Extent extent{6, width};
      const Rows x = memory.rows(extent);
      x[1][width / 2] = NAN;
      std::fill_n(x[2], width, -kInfinity);
      x[3][0] = -kInfinity;
      for (const Reduction reduction : kReductions) {
        if (reduction == Reduction::product && width > 100) {
          continue;  // it would underflow, at a point that depends on the order
        }
        micro.reduce_rows(reduction, x, 0.5F, memory.floats(extent.rows), extent);
        micro.reduce_pixels({.reduction = reduction,
                             .grid = {2, 3},
                             .input = {x.data, 3 * x.stride},
                             .pixel_stride = x.stride,
                             .channels = width,
                             .scale = 2,
                             .output = memory.floats(width)});
        micro.reduce_pixels({.reduction = reduction,
                             .grid = {1, 2},
                             .input = x,
                             .pixel_stride = x.stride,
                             .channels = width,
                             .output = memory.floats(3 * width),
                             .windows = {3, 2 * x.stride}});
      }
      micro.softmax({}, x, memory.rows(extent), extent);
      micro.softmax({.logarithm = true}, x, memory.rows(extent), extent);
      micro.softmax({.zero_masked_rows = true}, x, memory.rows(extent), extent);
      const Extent rest{4, width};  // after the row with a NaN
      const RunningSoftmax running{x.from(2), rest, memory.floats(4), memory.floats(4),
                                   memory.floats(4)};
      std::fill_n(running.peaks, 2, -kInfinity);
      std::fill_n(running.totals, 4, 2.0F);
      micro.continue_softmax(running);
      const Rows finite = memory.rows(extent);
      const float* row = memory.floats(width);
      micro.column_deviations(finite, row, memory.floats(width), extent);
      micro.normalize({.scale = row, .bias = row, .epsilon = 1e-3F}, finite, memory.rows(extent),
                      extent);
      micro.normalize({.epsilon = 1e-3F, .centred = false}, finite, finite, extent);
    })) << "width "
        << width;
  }
}

TEST_P(MicroKernelTest, LongSumsKeepTheirPrecision) {
  const std::vector<float> tenths(1 << 22, 0.1F);
  float mean = 0;
  tuned().reduce_rows(Reduction::sum, {tenths.data()}, 0x1p-22F, &mean, {1, 1 << 22});
  EXPECT_NEAR(mean, 0.1, 2e-6);
  tuned().reduce_pixels({.grid = {1, 1 << 25},
                         .input = {tenths.data()},
                         .channels = 1,
                         .scale = 0x1p-25F,
                         .output = &mean});
  EXPECT_NEAR(mean, 0.1, 1e-5);
}

TEST_P(MicroKernelTest, FunctionsAgreeWithLibmEverywhere) {
  using F = UnaryFunction;
  const auto sigmoid = [](double x) { return 1 / (1 + std::exp(-x)); };
  const std::map<F, std::function<double(double)>> exact = {
      {F::exp, [](double x) { return std::exp(x); }},
      {F::log, [](double x) { return std::log(x); }},
      {F::erf, [](double x) { return std::erf(x); }},
      {F::tanh, [](double x) { return std::tanh(x); }},
      {F::sin, [](double x) { return std::sin(x); }},
      {F::cos, [](double x) { return std::cos(x); }},
      {F::sqrt, [](double x) { return std::sqrt(x); }},
      {F::floor, [](double x) { return std::floor(x); }},
      {F::ceil, [](double x) { return std::ceil(x); }},
      {F::round, [](double x) { return std::nearbyint(x); }},
      {F::sigmoid, sigmoid},
      {F::silu, [&](double x) { return x * sigmoid(x); }},
      {F::elu, [](double x) { return x < 0 ? std::expm1(x) : x; }},
      {F::softplus, [](double x) { return x > 40 ? x : std::log1p(std::exp(x)); }},
      {F::clamp, [](double x) { return std::isnan(x) ? x : std::clamp(x, 1.0, 6.0); }},
  };
  std::vector<float> x = {0, 0.5F, 1.5F, -2.5F, kInfinity, -kInfinity, NAN};
  for (int step = 0; step < 14600; ++step) {
    const auto size = static_cast<float>(1e-25 * std::pow(1.01, step));
    x.insert(x.end(), {size, -size});
  }
  std::vector<float> y(x.size());
  for (const auto& [function, reference] : exact) {
    tuned().unary({function, 1, 6}, {x.data()}, {y.data()}, {1, std::ssize(x)});
    for (size_t i = 0; i < x.size(); ++i) {
      const auto expected = static_cast<float>(reference(x[i]));
      const bool same = y[i] == expected || (std::isnan(y[i]) && std::isnan(expected));
      ASSERT_TRUE(same || std::fabs(y[i] - expected) <= (6e-7 * std::fabs(expected)) + 1e-35)
          << "function " << static_cast<int>(function) << " of " << x[i] << " is " << y[i]
          << ", expected " << expected;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, MicroKernelTest, testing::ValuesIn(available_instruction_sets()),
                         [](const auto& test) { return name_of(test.param); });

TEST(Target, AVariableCapsTheInstructionSet) {
  for (const InstructionSet set : available_instruction_sets()) {
    setenv("TRIVET_ISA", name_of(set), 1);
    EXPECT_EQ(host_target().instruction_set, set);
  }
  setenv("TRIVET_ISA", "sse9", 1);
  EXPECT_TRUE(test::fails([] { host_target(); }, ErrorCode::bad_argument, "plain, neon, neondot"));
  unsetenv("TRIVET_ISA");
  EXPECT_EQ(host_target().instruction_set, available_instruction_sets().back());
}

}  // namespace
}  // namespace trivet::kernels

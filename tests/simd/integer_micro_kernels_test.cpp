// Every instruction set's integer micro-kernels against the plain loops, bit for bit.
#include <cmath>

#include "simd/guarded.h"

namespace trivet::kernels {
namespace {

class IntegerMicroKernelTest : public MicroKernelTest {
 protected:
  static testing::AssertionResult same(
      const std::function<void(const IntegerMicroKernels&, Memory&)>& call) {
    return agrees([&](const MicroKernels& micro, Memory& memory) { call(micro.integer, memory); },
                  0);
  }

  static Factors product_factors(int64_t variant) {
    const Target target{GetParam()};
    const Factors best = target.takes_bounded_quads() ? Factors::quad : target.factors();
    return std::array{Factors::pair, Factors::words, best, best, best}[variant % 5];
  }
};

// Any bytes, or else ones so small that no pair of them is too large.
int8_t* weights_for(Memory& memory, int64_t bytes, bool bounded) {
  auto* weights = memory.integers<int8_t>(bytes);
  std::transform(weights, weights + bytes, weights, [&](int8_t x) { return bounded ? x >> 1 : x; });
  return weights;
}

Levels levels(int64_t variant) {
  const auto zero_point = static_cast<int32_t>(variant % 100);
  const Levels whole = levels_of(variant % 2 == 0 ? DataType::u8 : DataType::i8, zero_point);
  return variant % 5 == 0 ? narrowed(whole, zero_point, 120) : whole;
}

uint8_t flip(int64_t variant) {
  return variant % 4 < 2 ? 0x80 : 0;
}

// With gaps between the rows.
ByteRows byte_rows(Memory& memory, Extent extent) {
  const int64_t stride = extent.columns + 3;
  return {memory.integers<uint8_t>((extent.rows * stride) - 3), stride};
}

// Below 2^bits in size, and padded.
int32_t* small_integers(Memory& memory, int64_t count, int bits) {
  auto* values = memory.integers<int32_t>(count + kPadding);
  std::transform(values, values + count + kPadding, values,
                 [&](int32_t x) { return x >> (31 - bits); });
  return values;
}

Destination destination(Memory& memory, Extent extent, int64_t variant) {
  const int64_t stride = extent.columns + (variant % 2);
  const int64_t size = ((extent.rows - 1) * stride) + extent.columns;
  if (variant % 7 == 0) {
    return {reinterpret_cast<std::byte*>(memory.integers<int32_t>(size)), stride};
  }
  float* multipliers = memory.floats(extent.columns);
  std::transform(multipliers, multipliers + extent.columns, multipliers,
                 [](float x) { return std::fabs(x) / 256; });
  return {memory.integers<std::byte>(size), stride, multipliers, levels(variant)};
}

TEST_P(IntegerMicroKernelTest, MultipliesPanels) {
  for (const int64_t rows : {1, 2, 3, 4, 5, 6, 7, 11, 14, 101}) {
    for (int64_t columns = 1; columns <= (rows == 1 ? 150 : IntegerProduct::kMostColumns);
         ++columns) {
      const int64_t variant = rows + columns;
      ASSERT_TRUE(same([&](const IntegerMicroKernels& micro, Memory& memory) {
        const Factors form = product_factors(variant + (3 * rows));
        const int64_t run = 8 * (variant % 6);
        const int64_t line = 3 * run * bytes_of(form);
        const ByteRows staged{memory.integers<uint8_t>(rows * line), line};
        micro.stage(form, byte_rows(memory, {rows, 3 * run}), flip(variant), staged,
                    {rows, 3 * run});
        std::vector<int64_t> starts(rows);
        std::ranges::generate(starts, [&, row = 0]() mutable { return line * row++; });
        const std::array<int64_t, 2> runs = {0, 2 * line / 3};
        const Patches patches{staged.data, starts.data(), runs.data(), 2, line / 3, flip_of(form)};
        auto* sums = memory.integers<int32_t>(rows);
        micro.sum_patches(patches, rows, sums);

        const int64_t width = round_up<int64_t>(columns, layout().lanes);
        const bool bounded = form == Factors::quad && Target{GetParam()}.takes_bounded_quads();
        std::vector<int32_t> firsts = {1, 3, 3, 4, 4, 4, 4};
        firsts.resize(64, 5);
        const std::array<Spill, 5> places = {{{}, {0, 4}, {1, 0}, {1, 4}, {0, 0}}};
        const Spills spills{bounded && run > 0 ? firsts.data() : nullptr, places.data(),
                            weights_for(memory, int64_t{20} * layout().lanes, true),
                            layout().lanes};
        micro.multiply_panels(
            {.factors = form,
             .extent = {rows, columns},
             .a = patches,
             .b = weights_for(memory, 2 * run * width * weight_bytes_of(form), bounded),
             .layout = layout(),
             .offsets = variant % 9 == 0 ? nullptr : small_integers(memory, columns, 12),
             .spills = spills,
             .corrections = {{{variant % 4 == 0 ? sums : nullptr},
                              {variant % 5 == 1 ? sums : nullptr,
                               small_integers(memory, columns, 3)}}},
             .c = destination(memory, {rows, columns}, variant)});
      })) << rows
          << " by " << columns;
    }
  }
}

TEST_P(IntegerMicroKernelTest, ConvolvesDepthwise) {
  for (const int64_t channels : widths()) {
    for (int64_t variant = channels; variant < channels + 6; ++variant) {
      ASSERT_TRUE(same([&](const IntegerMicroKernels& micro, Memory& memory) {
        const int64_t pixels = 3 + (variant % 9);
        const int64_t taps = variant % 4 == 0 ? 2 : 3;
        const Factors form =
            variant / 2 % 3 == 0 ? Factors::words : Target{GetParam()}.lane_factors();
        const int64_t lines = 1 + (variant % 7 / 3);
        std::vector<uint32_t> lanes((lines * (pixels + 2) * channels) + kPadding);
        Interleaving job{.flip = flip(variant),
                         .before = channels,
                         .columns = pixels * channels,
                         .after = channels,
                         .lanes = lanes.data(),
                         .lines = {lines, (pixels * channels) + 3}};
        for (int64_t k = 0; k < 4; k += bytes_of(form)) {
          job.rows[k] =
              k == variant % 5
                  ? nullptr
                  : memory.integers<uint8_t>(((lines - 1) * job.lines.step) + job.columns);
          job.fill[k] = 77;
        }
        micro.interleave(job);
        auto* weights = memory.integers<int16_t>(2 * ((taps * channels) + kPadding));
        if (form == Factors::words) {
          std::transform(weights, weights + (2 * taps * channels), weights,
                         [](int16_t x) { return x >> 7; });
        }
        const std::array<int64_t, 3> places = {0, channels, 2 * channels};
        micro.depthwise_row({.factors = form,
                             .extent = {pixels, channels},
                             .input = {lanes.data(), channels},
                             .lines = {lines, (pixels + 2) * channels},
                             .taps = places.data(),
                             .tap_count = taps,
                             .weights = {reinterpret_cast<uint32_t*>(weights), channels},
                             .offsets = small_integers(memory, channels, 12),
                             .output = destination(memory, {lines * pixels, channels}, variant)});
      })) << channels
          << " channels, variant " << variant;
    }
  }
}

TEST_P(IntegerMicroKernelTest, SlidesAlongLines) {
  for (int64_t variant = 0; variant < kSlidingVariants; ++variant) {
    ASSERT_TRUE(same([&](const IntegerMicroKernels& micro, Memory& memory) {
      const SlidingWindow window = sliding_window(memory, variant);
      const int64_t channels = window.channels;
      const int64_t kind = 2 * (variant / 3);  // even, for no gaps between the pixels
      Destination output = destination(memory, {window.y.output * window.x.output, channels}, kind);
      output.levels = levels(variant / 2);
      micro.depthwise_lines(
          {.window = window,
           .input = memory.integers<uint8_t>(window.y.input * window.x.input * channels),
           .flip = flip(variant / 3),
           .zero_point = static_cast<int32_t>(variant),
           .offsets = variant % 5 == 0 ? nullptr : small_integers(memory, channels, 12),
           .output = output});
    })) << "variant "
        << variant;
  }
}

TEST_P(IntegerMicroKernelTest, TransformsWinogradTiles) {
  for (const int64_t channels : widths()) {
    ASSERT_TRUE(same([&](const IntegerMicroKernels& micro, Memory& memory) {
      const ConstByteRows x = byte_rows(memory, {36, channels});
      const int64_t stride = channels + kPadding;
      std::vector<int16_t> padded(36 * stride);
      IntegerWinogradInput input{
          .channels = channels, .flip = flip(channels), .places = {padded.data(), stride}};
      std::generate_n(input.pixels.begin(), 36, [&, i = 0]() mutable { return x[i++]; });
      micro.winograd_input(input);
      auto* places = memory.integers<int16_t>(36 * channels);
      for (int64_t place = 0; place < 36; ++place) {
        std::copy_n(input.places[place], channels, places + (place * channels));
      }

      const int64_t width = round_up<int64_t>(channels, layout().lanes);
      micro.winograd_output({.channels = width,
                             .places = {memory.integers<int32_t>(36 * width), width},
                             .offsets = memory.integers<int32_t>(width),
                             .lines = {memory.integers<int32_t>(16 * width), 4 * width},
                             .pixel_stride = width});
    })) << channels
        << " channels";
  }
}

TEST_P(IntegerMicroKernelTest, WorksOnElements) {
  for (const int64_t count : widths()) {
    ASSERT_TRUE(same([&](const IntegerMicroKernels& micro, Memory& memory) {
      const auto bytes = [&] { return memory.integers<uint8_t>(count); };
      const auto ints = [&] { return memory.integers<int32_t>(count); };
      const uint8_t* x = bytes();
      const int32_t* sums = ints();
      float* reals = memory.floats(count);
      micro.blend({sums, 77}, {count % 2 == 0 ? sums : nullptr, -3}, ints(), count);
      micro.requantize(sums, 12345, 1e-7F, levels(count), bytes(), count);
      micro.scale_sums(sums, 0.3F, reals, count % 2 == 0 ? reals : nullptr, memory.floats(count),
                       count);
      reals[count / 2] = std::array{NAN, kInfinity, -kInfinity, 3e38F, -2e7F}[count % 5];
      const auto [low, high] = micro.extremes(reals, count);
      *memory.floats(1) = low;
      *memory.floats(1) = high;
      micro.quantize(reals, 0.013F, levels(count), bytes(), count);
      micro.dequantize(x, flip(count), 100, 0.013F, memory.floats(count), count);
      const uint8_t* table = memory.integers<uint8_t>(256);
      micro.look_up(x, flip(count), table, bytes(), count);

      const Extent extent{6, count};
      const ConstByteRows a = byte_rows(memory, extent);
      const BroadcastOf<uint8_t> b{byte_rows(memory, extent), count % 3 == 0};
      micro.combine(
          {{{a}, flip(count), 3, kMaxByteWeight}, {b, 0, 200, -7001}, false, 4e-5F, levels(count)},
          byte_rows(memory, extent), extent);
      micro.combine({{b, 0, 255}, {{a}, flip(count), 128}, true, 0.01F, levels(count)},
                    byte_rows(memory, extent), extent);
      for (const bool maximum : {false, true}) {
        micro.pool({.maximum = maximum,
                    .grid = {2, 2},
                    .input = {a.data, 3 * a.stride},
                    .pixel_stride = a.stride,
                    .channels = count,
                    .flip = flip(count),
                    .offset = -700,
                    .multiplier = 0.25F,
                    .levels = levels(count),
                    .output = memory.integers<uint8_t>(2 * count),
                    .windows = {2, a.stride}});
      }
    })) << "count "
        << count;
  }
}

TEST_P(IntegerMicroKernelTest, RoundsHalvesToEvenAndSaturates) {
  const std::vector<int32_t> sums = {1, 3, 5, -1, -3, 253, 255, -257, INT32_MAX, INT32_MIN};
  std::vector<int8_t> y(sums.size());
  for (const float multiplier : {0.5F, 3e38F}) {
    tuned().integer.requantize(sums.data(), 0, multiplier, levels_of(DataType::i8, -1),
                               reinterpret_cast<uint8_t*>(y.data()), std::ssize(y));
    EXPECT_EQ(y, multiplier < 1
                     ? std::vector<int8_t>({-1, 1, 1, -1, -3, 125, 127, -128, 127, -128})
                     : std::vector<int8_t>({127, 127, 127, -128, -128, 127, 127, -128, 127, -128}));
  }
}

INSTANTIATE_TEST_SUITE_P(Each, IntegerMicroKernelTest,
                         testing::ValuesIn(available_instruction_sets()),
                         [](const auto& test) { return name_of(test.param); });

}  // namespace
}  // namespace trivet::kernels

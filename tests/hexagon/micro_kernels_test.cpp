// Every HVX micro-kernel against the plain loop, bit for bit, at every tail size.
#include "simd/hexagon/micro_kernels.h"

#include "hexagon/harness.h"

namespace trivet::testing {
namespace {

using namespace kernels;  // NOLINT(google-build-using-namespace)

// Past two vectors of bytes.
constexpr int kMostColumns = 260;

// Some are no byte's, and must take the scalar loops.
Levels levels(int variant) {
  const Levels whole = levels_of(variant % 2 == 0 ? DataType::u8 : DataType::i8, variant % 100);
  if (variant % 37 == 0) {
    return levels_of(DataType::i32, 70'000);
  }
  return variant % 5 == 0 ? narrowed(whole, whole.zero_point, 120) : whole;
}

uint8_t flip(int variant) {
  return variant % 4 < 2 ? 0x80 : 0;
}

// With gaps between the rows.
template <class T = uint8_t>
RowsOf<T> rows_of(Memory& memory, Extent extent) {
  const int64_t stride = extent.columns + 3;
  return {memory.take<T>((extent.rows * stride) - 3), stride};
}

// Below 2^bits in size, and padded.
int32_t* small_integers(Memory& memory, int count, int bits) {
  auto* values = memory.take<int32_t>(count + kPadding);
  for (int i = 0; i < count; ++i) {
    values[i] >>= 31 - bits;
  }
  return values;
}

Destination destination(Memory& memory, Extent extent, int variant) {
  if (variant % 7 < 2) {
    const RowsOf<int32_t> sums = rows_of<int32_t>(memory, extent);
    return {reinterpret_cast<std::byte*>(sums.data), sums.stride};
  }
  auto* multipliers = memory.take<uint32_t>(extent.columns);
  for (int c = 0; c < extent.columns; ++c) {
    multipliers[c] = (multipliers[c] >> 8) + 0x3a000000;  // from 2^-11 to 2^-9
  }
  const RowsOf<std::byte> bytes = rows_of<std::byte>(memory, extent);
  return {bytes.data, bytes.stride, reinterpret_cast<float*>(multipliers), levels(variant)};
}

// Two runs a row, of which `read_bytes` are read, `gap` bytes apart.
Patches patches(Memory& memory, int rows, int run_bytes, int read_bytes, int gap) {
  auto* starts = memory.take<int64_t>(rows + 2);
  int64_t* runs = starts + rows;
  runs[0] = 0;
  runs[1] = read_bytes + gap;
  for (int row = 0; row < rows; ++row) {
    starts[row] = 2 * row * runs[1];
  }
  return {memory.take<uint8_t>((2 * rows * runs[1]) - gap), starts, runs, 2, run_bytes};
}

void multiply(const MicroKernels& micro, Memory& memory, Extent extent, int variant) {
  const int rows = extent.rows;
  const int columns = extent.columns;
  const int run = variant % 13;
  const int gap = variant % 3 == 0 ? 1 : 4;
  IntegerProduct product{.factors = Factors::quad,
                         .extent = extent,
                         .a = patches(memory, rows, run, round_up(run, 4), gap),
                         .layout = hvx::kPanels};
  product.b = memory.take<int8_t>(product.column_bytes() * product.layout.padded(columns));
  product.offsets = variant % 9 == 0 ? nullptr : small_integers(memory, columns, 12);
  const int32_t* factors = small_integers(memory, rows, 10);
  product.corrections = {
      {{variant % 4 == 0 ? factors : nullptr},
       {variant % 5 < 2 ? factors : nullptr, small_integers(memory, columns, 3)}}};
  product.c = destination(memory, extent, variant);
  micro.integer.multiply_panels(product);
}

void multiplies_panels() {
  Comparison comparison;
  for (const int rows : {1, 2, 3, 4, 5, 11}) {
    for (int columns = 1; columns <= (rows == 1 ? 200 : IntegerProduct::kMostColumns); ++columns) {
      const auto call = [&](const MicroKernels& micro, Memory& memory) {
        multiply(micro, memory, {rows, columns}, (3 * rows) + columns);
      };
      expect(comparison.agrees(call), {rows, columns});
    }
  }
}

// Compares `call(micro, memory, columns)` for each count of columns.
template <class Call>
void compare_each_width(const Call& call) {
  Comparison comparison;
  for (int columns = 1; columns <= kMostColumns; ++columns) {
    const bool agrees = comparison.agrees(
        [&](const MicroKernels& micro, Memory& memory) { call(micro, memory, columns); });
    expect(agrees, {columns});
  }
}

void sums_patches() {
  compare_each_width([](const MicroKernels& micro, Memory& memory, int run) {
    const int rows = run <= 70 ? run : 3;
    Patches all = patches(memory, rows, run, run, run % 3);
    all.flip = flip(run);
    micro.integer.sum_patches(all, rows, memory.take<int32_t>(rows));
  });
}

void interleaves() {
  compare_each_width([](const MicroKernels& micro, Memory& memory, int columns) {
    Interleaving job{.fill = {7, 77, 177, 0},
                     .flip = flip(columns),
                     .before = columns % 35,
                     .columns = columns - 1,
                     .after = columns % 67,
                     .lines = {1 + (columns % 3), columns + 3}};
    for (int row = 0; row < 4; ++row) {
      const int bytes = ((job.lines.count - 1) * job.lines.step) + job.columns;
      job.rows[row] = row == columns % 5 ? nullptr : memory.take<uint8_t>(bytes);
    }
    const int lanes = job.lines.count * (job.before + job.columns + job.after);
    job.lanes = memory.take<uint32_t>(lanes + kPadding);
    micro.integer.interleave(job);
    __builtin_memset(job.lanes + lanes, 0, kPadding * sizeof(uint32_t));
  });
}

void convolves_depthwise() {
  compare_each_width([](const MicroKernels& micro, Memory& memory, int channels) {
    const int pixels = 1 + (channels % 2);
    const int taps = 1 + (channels % 3);
    const int lines = 1 + (channels % 5 / 3);
    const int line = (pixels + taps - 1) * channels;
    const std::array<int64_t, 3> places = {0, channels, 2 * channels};
    auto* input = memory.take<uint32_t>((lines * line) + kPadding);
    auto* weights = memory.take<uint32_t>((taps * channels) + kPadding);
    const Factors factors = channels % 11 < 5 ? Factors::words : Factors::quad;
    if (factors == Factors::words) {
      for (int i = 0; i < lines * line; ++i) {
        input[i] &= 0x00ff00ff;
      }
      for (int i = 0; i < taps * channels; ++i) {
        weights[i] = (weights[i] & 0x00ff00ff) | ((weights[i] & 0x01000100) * 0xff);  // 9 bits
      }
    }
    micro.integer.depthwise_row(
        {.factors = factors,
         .extent = {pixels, channels},
         .input = {input, channels},
         .lines = {lines, line},
         .taps = places.data(),
         .tap_count = taps,
         .weights = {weights, channels},
         .offsets = small_integers(memory, channels, 12),
         .output = destination(memory, {lines * pixels, channels}, channels)});
  });
}

void blends_and_requantizes() {
  compare_each_width([](const MicroKernels& micro, Memory& memory, int count) {
    auto* sums = memory.take<int32_t>(count);
    const int32_t* others = count % 2 == 0 ? memory.take<int32_t>(count) : nullptr;
    micro.integer.blend({sums, 77'777}, {others, -3}, memory.take<int32_t>(count), count);
    micro.integer.blend({others}, {sums, -1}, sums, count);
    micro.integer.requantize(sums, 123'456'789, 1e-7F, levels(count), memory.take<uint8_t>(count),
                             count);
  });
}

void combines() {
  compare_each_width([](const MicroKernels& micro, Memory& memory, int count) {
    const Extent extent{2, count};
    const ByteRows a = rows_of(memory, extent);
    const bool repeated = count % 3 == 0;
    const BroadcastOf<uint8_t> b{rows_of(memory, {2, repeated ? 1 : count}), repeated};
    micro.integer.combine({{b, 0, 255}, {{a}, flip(count), 128}, true, 0.01F, levels(count)},
                          rows_of(memory, extent), extent);
    micro.integer.combine(
        {{{a}, flip(count), 3, kMaxByteWeight}, {b, 0, 200, -7001}, false, 4e-5F, levels(count)}, a,
        extent);
  });
}

void pools() {
  compare_each_width([](const MicroKernels& micro, Memory& memory, int channels) {
    const ConstByteRows pixels = rows_of(memory, {6, channels});
    for (const bool maximum : {false, true}) {
      micro.integer.pool({.maximum = maximum,
                          .grid = {channels % 17 == 0 ? 0 : 2, 2},
                          .input = {pixels.data, 3 * pixels.stride},
                          .pixel_stride = pixels.stride,
                          .channels = channels,
                          .flip = flip(channels),
                          .offset = -500,
                          .multiplier = 0.25F,
                          .levels = levels(channels),
                          .output = memory.take<uint8_t>(2 * channels),
                          .windows = {2, pixels.stride}});
    }
  });
}

void stages_and_looks_up() {
  compare_each_width([](const MicroKernels& micro, Memory& memory, int count) {
    const Extent extent{3, count};
    const ByteRows x = rows_of(memory, extent);
    micro.integer.stage(Factors::quad, x, flip(count), rows_of(memory, extent), extent);
    const uint8_t* table = memory.take<uint8_t>(256);
    micro.integer.look_up(x[2], flip(count), table, memory.take<uint8_t>(count), count);
    micro.integer.look_up(x[0], flip(count), table, x[0], count);
  });
}

void copies() {
  compare_each_width([](const MicroKernels& micro, Memory& memory, int count) {
    const Extent extent{2, count - 1};
    const Rows x = rows_of<float>(memory, extent);
    micro.copy({x}, rows_of<float>(memory, extent), extent);
    micro.copy({.rows = rows_of<float>(memory, {2, 1}), .repeated = true},
               rows_of<float>(memory, extent), extent);
    micro.copy({x.from(0, 3)}, x, {1, count - 1});
  });
}

constexpr auto kTests = std::to_array<Test>({
    {"MicroKernels.MultiplyPanels", multiplies_panels},
    {"MicroKernels.SumPatches", sums_patches},
    {"MicroKernels.Interleave", interleaves},
    {"MicroKernels.ConvolveDepthwise", convolves_depthwise},
    {"MicroKernels.BlendAndRequantize", blends_and_requantizes},
    {"MicroKernels.Combine", combines},
    {"MicroKernels.Pool", pools},
    {"MicroKernels.StageAndLookUp", stages_and_looks_up},
    {"MicroKernels.Copy", copies},
});

}  // namespace

std::span<const Test> micro_kernel_tests() {
  return kTests;
}

}  // namespace trivet::testing

#include "kernels/integer/depthwise.h"

namespace trivet::kernels {
namespace {

// The input columns that some neighbouring outputs see, padding included.
Span seen_by(const Axis& axis, Span outputs) {
  return {position(axis, outputs.first, 0), position(axis, outputs.last - 1, axis.kernel - 1) + 1};
}

struct Workspace {
  int64_t band_stride;
  int64_t* taps;
  int32_t* offsets;
  uint32_t* lanes;  // [bands, lines, input columns, channels]

  Workspace(const IntegerDepthwise& kernel, Scratch& scratch)
      : band_stride(round_up((kernel.lines * seen_by(kernel.volume.x, {0, kernel.stretch}).size() *
                              kernel.weights.channels) +
                                 kPadding,
                             kPadding)),
        taps(scratch.take<int64_t>(kernel.weights.taps())),
        offsets(scratch.take<int32_t>(kernel.weights.channels)),
        lanes(scratch.take<uint32_t>(kernel.weights.bands() * band_stride)) {}
};

// Output pixels that follow one another: part of a line, or whole lines of one image.
struct Block {
  int64_t image;
  Span y;
  Span x;
};

// The first block of `pixels`.
Block next_block(const IntegerDepthwise& kernel, Span pixels) {
  const int64_t width = kernel.volume.x.output;
  const int64_t height = kernel.volume.y.output;
  const int64_t line = pixels.first / width;
  const int64_t x = pixels.first % width;
  const int64_t y = line % height;
  const int64_t count = lesser(lesser(kernel.stretch, width - x), pixels.size());
  const int64_t lines =
      count == width ? lesser(lesser(kernel.lines, height - y), pixels.size() / width) : 1;
  return {line / height, {y, y + lines}, {x, x + count}};
}

// Fills the workspace's lanes for the block, as if its padding held `zero_point`.
void interleave(const IntegerDepthwise& kernel, const Task& task, const Workspace& space,
                const Block& block, uint8_t zero_point) {
  const Volume& volume = kernel.volume;
  const int64_t channels = kernel.weights.channels;
  const Factors factors = kernel.weights.factors;
  const Span seen = seen_by(volume.x, block.x);
  const int64_t first = lesser(greater<int64_t>(seen.first, 0), seen.last);
  const int64_t last = greater(lesser(seen.last, volume.x.input), first);
  const ConstByteRows pixels{task.data<uint8_t>(IntegerLayer::input), channels};
  // The lines whose every tap is within the image go together.
  const int64_t reach = (volume.y.kernel - 1) * volume.y.dilation;
  const Span inner =
      inside(block.y, -volume.y.pad, volume.y.stride, greater<int64_t>(volume.y.input - reach, 0));

  Interleaving job{.flip = static_cast<uint8_t>(flip_of(kernel.layer.data) ^ flip_of(factors)),
                   .before = (first - seen.first) * channels,
                   .columns = (last - first) * channels,
                   .after = (seen.last - last) * channels,
                   .lines = {.step = volume.y.stride * volume.x.input * channels}};
  for (int64_t band = 0; band < kernel.weights.bands(); ++band) {
    job.lanes = space.lanes + (band * space.band_stride);
    for (int64_t line = block.y.first; line < block.y.last; line += job.lines.count) {
      job.lines.count = line == inner.first ? greater<int64_t>(inner.size(), 1) : 1;
      for (int64_t k = 0; k < count_of(factors); ++k) {
        const int64_t tap = (band * count_of(factors)) + k;
        const int64_t y = position(volume.y, line, tap);
        const int64_t byte = k * bytes_of(factors);  // the upper byte of a word stays 0
        const bool present = tap < volume.y.kernel && y >= 0 && y < volume.y.input && last > first;
        job.fill[byte] = zero_point ^ flip_of(factors);
        job.rows[byte] = present ? pixels[volume.input_row(block.image, 0, y) + first] : nullptr;
      }
      task.micro->integer.interleave(job);
      job.lanes += job.lines.count * seen.size() * channels;
    }
  }
}

}  // namespace

Footprint IntegerDepthwise::footprint() const {
  Footprint result = layer.footprint(volume.input_pixels() * weights.channels,
                                     weights.size() * int64_t{sizeof(uint32_t)});
  Scratch scratch(nullptr);
  const Workspace space(*this, scratch);
  result.scratch_floats = scratch.floats();
  result.multiply_adds = times(layer.rows, layer.columns, volume.taps());
  return result;
}

Fault IntegerDepthwise::run(const Task& task) const {
  const int64_t channels = weights.channels;
  Scratch scratch(task.scratch);
  const Workspace space(*this, scratch);
  for (int64_t band = 0, tap = 0; band < weights.bands(); ++band) {
    for (int64_t x = 0; x < volume.x.kernel; ++x) {
      space.taps[tap++] = (band * space.band_stride) + (x * volume.x.dilation * channels);
    }
  }
  IntegerDepthwiseRow row{.factors = weights.factors,
                          .input = {space.lanes, volume.x.stride * channels},
                          .taps = space.taps,
                          .tap_count = weights.taps(),
                          .weights = {task.data<uint32_t>(IntegerLayer::weights), weights.stride()},
                          .offsets = space.offsets};
  const auto* sums = reinterpret_cast<const int32_t*>(row.weights[row.tap_count]);
  const Destination destination = layer.destination(task);

  int64_t image = -1;
  int32_t zero_point = 0;
  for (Span left = pixels[task.index]; left.size() > 0;) {
    const Block block = next_block(*this, left);
    if (block.image != image) {
      image = block.image;
      zero_point = layer.zero_point(task, left.first);
      const uint32_t taken = flip_of(weights.factors);  // from the data, as it is interleaved
      layer.start_sums(task, {0, channels}, sums, static_cast<int32_t>(zero_point - taken),
                       space.offsets);
    }
    row.extent = {block.x.size(), channels};
    row.lines = {block.y.size(), seen_by(volume.x, block.x).size() * channels};
    row.output = destination.from(left.first, 0);
    interleave(*this, task, space, block, static_cast<uint8_t>(zero_point));
    task.micro->integer.depthwise_row(row);
    const int64_t end = left.first + (block.y.size() * block.x.size());
    layer.finish(task, {left.first, end}, {0, channels});
    left.first = end;
  }
  return {};
}

Footprint ByteDepthwise::footprint() const {
  Footprint result = layer.footprint(volume.input_pixels() * layer.columns,
                                     volume.taps() * layer.columns * int64_t{sizeof(float)});
  result.multiply_adds = times(layer.rows, layer.columns, volume.taps());
  return result;
}

Fault ByteDepthwise::run(const Task& task) const {
  const ConstByteRows x{task.data<uint8_t>(IntegerLayer::input), layer.columns};
  const int64_t width = volume.x.output;
  const bool floats = layer.result == DataType::f32;  // which are finished while in cache
  const int64_t most = floats ? kSlidingLines : volume.y.output;
  for_each_band(volume, pixels[task.index], most, [&](int64_t image, Span lines) {
    const int64_t plane = image * volume.y.output * width;
    task.micro->integer.depthwise_lines({
        .window = {volume.y, volume.x, lines.first, lines.last, layer.columns,
                   task.data(IntegerLayer::weights)},
        .input = x[volume.input_row(image, 0, 0)],
        .flip = flip_of(layer.data),
        .zero_point = layer.zero_point(task, plane),
        .offsets = floats ? nullptr : task.data<int32_t>(IntegerLayer::bias),
        .output = layer.destination(task).from(plane, 0),
    });
    layer.finish(task, {plane + (lines.first * width), plane + (lines.last * width)},
                 {0, layer.columns});
  });
  return {};
}

}  // namespace trivet::kernels

#include "kernels/integer/winograd.h"

#include "kernels/winograd_tiles.h"

namespace trivet::kernels {
namespace {

constexpr int64_t kTile = IntegerWinograd::kTile;
constexpr int64_t kPlaces = IntegerWinograd::kPlaces;

// Neighbouring tiles whose sums are delivered together, while those are in the first-level cache.
constexpr int64_t kMostWaiting = 4;

struct Workspace {
  int64_t tile_stride;  // in words
  int64_t* tile_starts;
  uint8_t* padding;
  int32_t* offsets;
  RowsOf<int16_t> inputs;    // [places, tiles, channels]
  RowsOf<int32_t> products;  // [places, tiles, a panel's width]
  RowsOf<int32_t> sums;      // [lines of a tile, pixels, a panel's width]

  Workspace(const IntegerWinograd& kernel, Scratch& scratch)
      : tile_stride(2 * spread(kernel.panels.run_steps())),
        tile_starts(scratch.take<int64_t>(kernel.tiling.rows.piece)),
        padding(scratch.take<uint8_t>(kernel.panels.run)),
        offsets(scratch.take<int32_t>(kernel.panels.layout.width)) {
    const int64_t tiles = kernel.tiling.rows.piece;
    const int64_t width = kernel.panels.layout.width;
    inputs.stride = 2 * spread(tiles * tile_stride / 2);
    inputs.data = scratch.take<int16_t>(kPlaces * inputs.stride);
    products.stride = spread(tiles * width);
    products.data = scratch.take<int32_t>(kPlaces * products.stride);
    sums.stride = spread(kMostWaiting * kTile * width);
    sums.data = scratch.take<int32_t>(kTile * sums.stride);
  }
};

void transform_inputs(const IntegerWinograd& kernel, const Task& task, const Workspace& space,
                      Span tiles) {
  const int64_t channels = kernel.panels.run;
  const ConstByteRows pixels{task.data<uint8_t>(IntegerLayer::input), channels};
  IntegerWinogradInput job{.channels = channels, .flip = flip_of(kernel.layer.data)};
  __builtin_memset(space.padding, kernel.layer.zero_point(task, 0) ^ job.flip, channels);
  for_each_tile(kernel.volume, kTile, tiles, [&](int64_t i, Corner corner) {
    find_pixels<uint8_t>(kernel.volume, kTile, corner, pixels, space.padding, job.pixels);
    job.places = space.inputs.from(0, i * space.tile_stride);
    space.tile_starts[i] = i * space.tile_stride * int64_t{sizeof(int16_t)};
    task.micro->integer.winograd_input(job);
  });
}

void multiply_places(const IntegerWinograd& kernel, const Task& task, const Workspace& space,
                     Span tiles, int64_t column) {
  static constexpr int64_t kOnlyRun = 0;
  const IntegerPanels& panels = kernel.panels;
  const int64_t width = panels.width(column);
  const int64_t run_bytes = 4 * panels.run_steps();
  const int8_t* weights = task.data<int8_t>(IntegerLayer::weights);
  const int8_t* end = weights + panels.sums_offset();
  const int8_t* b = weights + (column * panels.column_bytes());
  for (int64_t place = 0; place < kPlaces; ++place, b += run_bytes * width) {
    task.micro->integer.multiply_panels({
        .factors = Factors::words,
        .extent = {tiles.size(), width},
        .a = {reinterpret_cast<const uint8_t*>(space.inputs[place]), space.tile_starts, &kOnlyRun,
              1, run_bytes},
        .b = b,
        .layout = panels.layout,
        .c = {reinterpret_cast<std::byte*>(space.products[place]), panels.layout.width},
        .next_bytes = lesser(run_bytes * width, end - b - (run_bytes * width)),
    });
  }
}

void transform_outputs(const IntegerWinograd& kernel, const Task& task, const Workspace& space,
                       Span tiles, Span columns) {
  const Volume& volume = kernel.volume;
  const int64_t width = kernel.panels.layout.width;
  const Destination destination = kernel.layer.destination(task);
  int64_t waiting = 0;
  for_each_tile(volume, kTile, tiles, [&](int64_t i, Corner corner) {
    task.micro->integer.winograd_output({.channels = columns.size(),
                                         .places = space.products.from(0, i * width),
                                         .offsets = space.offsets,
                                         .lines = space.sums.from(0, waiting * kTile * width),
                                         .pixel_stride = width});
    const Span across{corner.x - (waiting * kTile), lesser(corner.x + kTile, volume.x.output)};
    if (++waiting < kMostWaiting && i + 1 < tiles.size() && across.last < volume.x.output) {
      return;
    }
    waiting = 0;
    for (int64_t y = corner.y; y < lesser(corner.y + kTile, volume.y.output); ++y) {
      const int64_t first =
          (((corner.image * volume.y.output) + y) * volume.x.output) + across.first;
      task.micro->integer.deliver({space.sums[y - corner.y], width},
                                  {across.size(), columns.size()},
                                  destination.from(first, columns.first));
      kernel.layer.finish(task, {first, first + across.size()}, columns);
    }
  });
}

}  // namespace

Footprint IntegerWinograd::footprint() const {
  Footprint result = layer.footprint(volume.input_pixels() * panels.run, panels.bytes());
  Scratch scratch(nullptr);
  const Workspace space(*this, scratch);
  result.scratch_floats = scratch.floats();
  result.multiply_adds = times(tiling.rows.total, kPlaces, panels.run, panels.columns);
  return result;
}

Fault IntegerWinograd::run(const Task& task) const {
  const Span tiles = tiling.rows_of(task.index);
  const Span columns = tiling.columns_of(task.index);
  Scratch scratch(task.scratch);
  const Workspace space(*this, scratch);
  const int32_t* weight_sums = panels.sums(task.data<int8_t>(IntegerLayer::weights));
  transform_inputs(*this, task, space, tiles);
  for (int64_t column = columns.first; column < columns.last; column += panels.layout.width) {
    const Span panel{column, lesser(column + panels.layout.width, columns.last)};
    multiply_places(*this, task, space, tiles, column);
    layer.start_sums(task, panel, weight_sums + column, layer.zero_point(task, 0), space.offsets);
    transform_outputs(*this, task, space, tiles, panel);
  }
  return {};
}

}  // namespace trivet::kernels

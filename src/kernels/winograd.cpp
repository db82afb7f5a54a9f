#include "kernels/winograd.h"

#include "kernels/winograd_tiles.h"

namespace trivet::kernels {
namespace {

// The parts of a task's scratch, in floats.
struct Workspace {
  int64_t tile_stride;  // of the transformed inputs, [places, tiles, channels]
  int64_t input_stride;
  int64_t product_stride;  // of one panel's products, [places, tiles, width]
  int64_t inputs;          // after a pixel of zeros
  int64_t products;
  int64_t end;

  explicit Workspace(const Winograd& kernel)
      : tile_stride(spread(kernel.tiling.depths.total)),
        input_stride(spread(kernel.tiling.rows.piece * tile_stride)),
        product_stride(spread(kernel.tiling.rows.piece * kernel.layout.width)),
        inputs(tile_stride),
        products(inputs + (kernel.places() * input_stride)),
        end(products + (kernel.places() * product_stride)) {}
};

void transform_inputs(const Winograd& kernel, const Task& task, Span tiles) {
  const Volume& volume = kernel.volume;
  const Workspace space(kernel);
  const int64_t channels = kernel.tiling.depths.total;
  const ConstRows pixels{task.data(Winograd::input), channels};
  fill_zeros(*task.micro, {task.scratch}, {1, channels});
  WinogradInput job{.tile = kernel.tile, .channels = channels};
  for_each_tile(volume, kernel.tile, tiles, [&](int64_t i, Corner corner) {
    find_pixels<float>(volume, kernel.tile, corner, pixels, task.scratch, job.pixels);
    job.places = {task.scratch + space.inputs + (i * space.tile_stride), space.input_stride};
    task.micro->winograd_input(job);
  });
}

void multiply_places(const Winograd& kernel, const Task& task, Span tiles, Span columns) {
  const Workspace space(kernel);
  const int64_t depth = kernel.tiling.depths.total;
  const Panels panels{kernel.layout, kernel.places() * depth, kernel.tiling.columns.total};
  const ConstRows weights = panels.panel(task.data(Winograd::weights), columns.first);
  const float* end = task.data(Winograd::weights) + panels.size();
  for (int64_t place = 0; place < kernel.places(); ++place) {
    const float* next = weights[(place + 1) * depth];
    task.micro->multiply_panel({
        .extent = {tiles.size(), weights.stride},
        .depth = depth,
        .a = {task.scratch + space.inputs + (place * space.input_stride), space.tile_stride},
        .b = weights.from(place * depth),
        .c = {task.scratch + space.products + (place * space.product_stride), kernel.layout.width},
        .next = next,
        .next_count = lesser<int64_t>(depth * weights.stride, end - next),
    });
  }
}

void transform_outputs(const Winograd& kernel, const Task& task, Span tiles, Span columns) {
  const Volume& volume = kernel.volume;
  const Workspace space(kernel);
  const Epilogue epilogue(kernel.activation);
  const int64_t channels = kernel.tiling.columns.total;
  WinogradOutput job{.tile = kernel.tile,
                     .channels = columns.size(),
                     .pixel_stride = channels,
                     .bias = advanced(task.data(Winograd::bias), columns.first),
                     .clamp = epilogue.clamp};
  int64_t waiting = 0;  // pixels
  for_each_tile(volume, kernel.tile, tiles, [&](int64_t i, Corner corner) {
    const int64_t line = (corner.image * volume.y.output) + corner.y;
    const int64_t first = (((line * volume.x.output) + corner.x) * channels) + columns.first;
    job.places = {task.scratch + space.products + (i * kernel.layout.width), space.product_stride};
    job.pixels = {lesser(kernel.tile, volume.y.output - corner.y),
                  lesser(kernel.tile, volume.x.output - corner.x)};
    job.residual = advanced(task.data(Winograd::residual), first);
    job.output = {task.data(Winograd::output) + first, volume.x.output * channels};
    task.micro->winograd_output(job);

    // The rest of the activation waits for the end of a run of neighbouring tiles.
    waiting += job.pixels.columns;
    if (i + 1 == tiles.size() || corner.x + kernel.tile >= volume.x.output) {
      const Rows run = job.output.from(0, (job.pixels.columns - waiting) * channels);
      for (int64_t row = 0; row < job.pixels.rows; ++row) {
        activate_rows(*task.micro, epilogue.rest, {run[row], channels}, {waiting, job.channels});
      }
      waiting = 0;
    }
  });
}

}  // namespace

Footprint Winograd::footprint() const {
  const Panels panels{layout, places() * tiling.depths.total, tiling.columns.total};
  const int64_t results = volume.output_pixels() * panels.columns;
  return {.operands = {reads(volume.input_pixels() * tiling.depths.total), reads(panels.size()),
                       reads(panels.columns), reads(results), writes(results)},
          .scratch_floats = Workspace(*this).end,
          .multiply_adds = times(tiling.rows.total, panels.depth, panels.columns)};
}

Fault Winograd::run(const Task& task) const {
  const Span tiles = tiling.rows_of(task.index);
  const Span columns = tiling.columns_of(task.index);
  transform_inputs(*this, task, tiles);
  for (int64_t column = columns.first; column < columns.last; column += layout.width) {
    const Span panel{column, lesser(column + layout.width, columns.last)};
    multiply_places(*this, task, tiles, panel);
    transform_outputs(*this, task, tiles, panel);
  }
  return {};
}

}  // namespace trivet::kernels

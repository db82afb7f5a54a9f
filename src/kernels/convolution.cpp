#include "kernels/convolution.h"

namespace trivet::kernels {
namespace {

// Copies the part `depths` of each output pixel's patch into a row of scratch.
class PatchGatherer {
 public:
  PatchGatherer(const Convolution& kernel, const Task& task, int64_t group, Span depths)
      : micro_(*task.micro),
        volume_(kernel.volume),
        depths_(depths),
        channels_(kernel.tiling.depths.total / volume_.taps()),
        pixels_{task.data(Convolution::input) + (group * channels_), channels_ * kernel.groups},
        // Where a kernel row's taps lie side by side in memory, they are copied as one.
        run_(kernel.groups == 1 && volume_.x.dilation == 1 ? volume_.x.kernel : 1) {}

  void gather(const Strip& strip, Rows patches) const {
    const int64_t run_size = run_ * channels_;
    for (int64_t run = depths_.first / run_size; run * run_size < depths_.last; ++run) {
      const int64_t tap = run * run_;
      const int64_t kernel_row = tap / volume_.x.kernel;
      const int64_t z = position(volume_.z, strip.z, kernel_row / volume_.y.kernel);
      const int64_t y = position(volume_.y, strip.y, kernel_row % volume_.y.kernel);
      if (z < 0 || z >= volume_.z.input || y < 0 || y >= volume_.y.input) {
        put({}, patches, strip.x.size(), {tap, tap + run_});
      } else {
        gather_run(pixels_.from(volume_.input_row(strip.image, z, y)), strip.x, tap, patches);
      }
    }
  }

 private:
  void gather_run(ConstRows row, Span outputs, int64_t tap, Rows patches) const {
    const Axis& x = volume_.x;
    const int64_t start = position(x, 0, tap % x.kernel);
    const Span whole = inside(outputs, start, x.stride, x.input - run_ + 1);
    if (whole.size() > 0) {
      put({row[start + (whole.first * x.stride)], x.stride * row.stride},
          patches.from(whole.first - outputs.first), whole.size(), {tap, tap + run_});
    }
    for (const Span border : {Span{outputs.first, whole.first}, Span{whole.last, outputs.last}}) {
      for (int64_t output = border.first; output < border.last; ++output) {
        const Rows patch = patches.from(output - outputs.first);
        const int64_t first = start + (output * x.stride);
        const Span valid = inside({0, run_}, first, 1, x.input);
        put({}, patch, 1, {tap, tap + valid.first});
        put({}, patch, 1, {tap + valid.last, tap + run_});
        if (valid.size() > 0) {
          put(row.from(first + valid.first), patch, 1, {tap + valid.first, tap + valid.last});
        }
      }
    }
  }

  // Writes those taps of `rows` patches, as far as they lie within the depths: zeros if the source
  // is absent.
  void put(ConstRows source, Rows patches, int64_t rows, Span taps) const {
    const int64_t first = greater(taps.first * channels_, depths_.first);
    const Extent extent{rows, lesser(taps.last * channels_, depths_.last) - first};
    if (extent.columns <= 0) {
      return;
    }
    const Rows destination = patches.from(0, first - depths_.first);
    if (source.data == nullptr) {
      fill_zeros(micro_, destination, extent);
    } else {
      micro_.copy({source.from(0, first - (taps.first * channels_))}, destination, extent);
    }
  }

  const MicroKernels& micro_;
  const Volume& volume_;
  Span depths_;
  int64_t channels_;  // of one group
  ConstRows pixels_;
  int64_t run_;
};

// The input of a transposed convolution whose tap lands on `output`, or -1.
int64_t source_of(const Axis& axis, int64_t output, int64_t tap) {
  const int64_t distance = output - position(axis, 0, tap);
  const bool lands = distance >= 0 && distance % axis.stride == 0;
  return lands && distance / axis.stride < axis.input ? distance / axis.stride : -1;
}

// Adds what one input row contributes through one row of taps, whose first is `taps`.
void add_row(const OverlapAdd& kernel, const MicroKernels& micro, ConstRows taps, Span outputs,
             Rows row) {
  const Axis& x = kernel.volume.x;
  const int64_t group_size = kernel.channels / kernel.groups;
  for (int64_t tap = 0; tap < x.kernel; ++tap) {
    const int64_t start = position(x, 0, tap);
    const Span inputs = inside({0, x.input}, start - outputs.first, x.stride, outputs.size());
    for (int64_t group = 0; group < kernel.groups && inputs.size() > 0; ++group) {
      const Rows sums{row[start + (inputs.first * x.stride)] + (group * group_size),
                      x.stride * row.stride};
      const ConstRows terms =
          taps.from(inputs.first, ((group * kernel.volume.taps()) + tap) * group_size);
      micro.binary(BinaryFunction::add, {sums}, {terms}, sums, {inputs.size(), group_size});
    }
  }
}

}  // namespace

Footprint Convolution::footprint() const {
  const Panels panels{layout, tiling.depths.total, tiling.columns.total};
  const int64_t channels = groups * panels.columns;
  const int64_t results = volume.output_pixels() * channels;
  return {
      .operands = {reads(volume.input_pixels() * groups * (panels.depth / volume.taps())),
                   reads(groups * panels.size()), reads(channels), reads(results), writes(results)},
      .scratch_floats = (tiling.rows.piece * spread(tiling.depths.piece)) +
                        panels.staging({tiling.rows.piece, tiling.depths.piece}),
      .multiply_adds = times(results, panels.depth),
      .arithmetic = panels.arithmetic()};
}

Fault Convolution::run(const Task& task) const {
  const int64_t group = task.index % groups;
  const Span rows = tiling.rows_of(task.index / groups);
  const Panels panels{layout, tiling.depths.total, tiling.columns.total};
  const int64_t channels = groups * panels.columns;
  const int64_t first_result = (rows.first * channels) + (group * panels.columns);
  const Rows patches{task.scratch, spread(tiling.depths.piece)};
  const Product product{.panels = panels,
                        .b = task.data(weights) + (group * panels.size()),
                        .bias = advanced(task.data(bias), group * panels.columns),
                        .addend = {advanced(task.data(residual), first_result), channels},
                        .c = {task.data(output) + first_result, channels},
                        .activation = activation,
                        .staging = patches[tiling.rows.piece]};
  for (int64_t pass = 0; pass < tiling.passes(); ++pass) {
    const Span depths = tiling.depths[pass];
    if (depths.size() > 0) {
      const PatchGatherer gatherer(*this, task, group, depths);
      for_each_strip(volume, rows, [&](const Strip& strip) {
        gatherer.gather(strip, patches.from(strip.row_start + strip.x.first - rows.first));
      });
    }
    multiply_part(*task.micro, product, patches, rows.size(),
                  tiling.columns_of(task.index / groups), depths);
  }
  return {};
}

Footprint OverlapAdd::footprint() const {
  return {{reads(volume.input_pixels() * volume.taps() * channels), reads(channels),
           writes(pixels.total * channels)}};
}

Fault OverlapAdd::run(const Task& task) const {
  const MicroKernels& micro = *task.micro;
  const ConstRows inputs{task.data(contributions), volume.taps() * channels};
  for_each_strip(volume, pixels[task.index], [&](const Strip& strip) {
    const Rows row = Rows{task.data(output), channels}.from(strip.row_start);
    const Extent extent{strip.x.size(), channels};
    if (task.data(bias) != nullptr) {
      micro.copy({.rows = {task.data(bias), 0}}, row.from(strip.x.first), extent);
    } else {
      fill_zeros(micro, row.from(strip.x.first), extent);
    }
    for (int64_t kernel_row = 0; kernel_row < volume.z.kernel * volume.y.kernel; ++kernel_row) {
      const int64_t z = source_of(volume.z, strip.z, kernel_row / volume.y.kernel);
      const int64_t y = source_of(volume.y, strip.y, kernel_row % volume.y.kernel);
      if (z >= 0 && y >= 0) {
        const int64_t first_tap = kernel_row * volume.x.kernel * (channels / groups);
        add_row(*this, micro, inputs.from(volume.input_row(strip.image, z, y), first_tap), strip.x,
                row);
      }
    }
    activate_rows(micro, activation, row.from(strip.x.first), {1, extent.rows * channels});
  });
  return {};
}

}  // namespace trivet::kernels

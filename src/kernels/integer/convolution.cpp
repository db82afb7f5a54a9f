#include "kernels/integer/convolution.h"

namespace trivet::kernels {
namespace {

// One axis of a staged block. Its places are `count` groups of `phases`, and hold the inputs at
// start + group * step + phase * dilation. Windows share their inputs, as one phase, or else each
// has a group to itself, which leaves out what lies between the taps and between the windows.
struct StagedAxis {
  int64_t start;
  int64_t count;
  int64_t step = 1;
  int64_t phases = 1;
  int64_t output_step;  // in places
  int64_t tap_step;

  StagedAxis(const Axis& axis, Span outputs, bool needs_adjacent_taps)
      : start(position(axis, outputs.first, 0)),
        count(position(axis, outputs.last - 1, axis.kernel - 1) + 1 - start),
        output_step(axis.stride),
        tap_step(axis.dilation) {
    if (count > outputs.size() * axis.kernel || (needs_adjacent_taps && axis.dilation > 1)) {
      count = outputs.size();
      step = axis.stride;
      phases = axis.kernel;
      output_step = axis.kernel;
      tap_step = 1;
    }
  }

  int64_t places() const { return count * phases; }

  // The groups that lie within the input, in one phase.
  Span within(const Axis& axis, int64_t phase) const {
    return inside({0, count}, start + (phase * axis.dilation), step, axis.input);
  }
  int64_t source(const Axis& axis, int64_t group, int64_t phase) const {
    return start + (group * step) + (phase * axis.dilation);
  }
};

// Output pixels that follow one another in one plane.
struct Block {
  int64_t image = 0;
  int64_t z = 0;
  Span y;
  Span x;

  Span rows(const Volume& volume) const {
    const int64_t line = (((image * volume.z.output) + z) * volume.y.output) + y.first;
    const int64_t first = (line * volume.x.output) + x.first;
    return {first, first + (y.size() * x.size())};
  }
};

// Takes the next digit off a task's number. Most have a base of 1, which is not worth a division.
int64_t take_digit(int64_t& number, int64_t base) {
  const int64_t digit = base == 1 ? 0 : number % base;
  number = base == 1 ? number : number / base;
  return digit;
}

// The staged form of a block, [z taps, y places, x places, channels of a group].
class Stage {
 public:
  Stage(const IntegerConvolution& kernel, const Block& block)
      : kernel_(kernel),
        volume_(kernel.volume),
        block_(block),
        y_(volume_.y, block.y, false),
        x_(volume_.x, block.x, true),
        channels_(kernel.channels),
        pixel_bytes_(channels_ * bytes_of(kernel.panels.factors)),
        line_bytes_(x_.places() * pixel_bytes_),
        plane_bytes_(y_.places() * line_bytes_) {}

  // Of no smaller block is there more.
  int64_t bytes() const { return is_in_place() ? 0 : volume_.z.kernel * plane_bytes_; }

  // Stages the block in `space`, if need be, and fills in the two tables of its patches.
  Patches patches(const Task& task, int64_t group, uint8_t* space, int64_t* rows,
                  int64_t* runs) const {
    const Extent pixels{block_.y.size(), block_.x.size()};
    const uint8_t* input = task.data<uint8_t>(IntegerLayer::input) + (group * channels_);
    const uint8_t* data = space;
    if (is_in_place()) {
      list_offsets(rows, pixels,
                   {volume_.y.stride * volume_.x.input * channels_, volume_.x.stride * channels_});
      runs[0] = 0;
      const int64_t line =
          volume_.input_row(block_.image, position(volume_.z, block_.z, 0), y_.start);
      data = input + ((line + x_.start) * channels_);
    } else {
      list_offsets(rows, pixels, {y_.output_step * line_bytes_, x_.output_step * pixel_bytes_});
      list_offsets(runs, {volume_.z.kernel, volume_.y.kernel},
                   {plane_bytes_, y_.tap_step * line_bytes_});
      stage(task, input, space);
    }
    return {data,
            rows,
            runs,
            kernel_.panels.runs,
            volume_.x.kernel * pixel_bytes_,
            flip_of(kernel_.panels.factors)};
  }

 private:
  static void list_offsets(int64_t* offsets, Extent extent, Extent steps) {
    for (int64_t row = 0; row < extent.rows; ++row) {
      for (int64_t column = 0; column < extent.columns; ++column) {
        *offsets++ = (row * steps.rows) + (column * steps.columns);
      }
    }
  }

  bool is_in_place() const {
    const Factors factors = kernel_.panels.factors;
    const auto stays_inside = [](const Axis& axis) {
      return axis.pad == 0 && position(axis, axis.output - 1, 0) < axis.input;
    };
    return volume_.taps() == 1 && stays_inside(volume_.z) && stays_inside(volume_.y) &&
           stays_inside(volume_.x) && kernel_.groups == 1 && flip() == 0 &&
           bytes_of(factors) == 1 && kernel_.panels.depth() == channels_;
  }

  uint8_t flip() const { return flip_of(kernel_.layer.data) ^ flip_of(kernel_.panels.factors); }

  bool meets_padding() const {
    const auto leaves = [](const Axis& axis, Span outputs) {
      return position(axis, outputs.first, 0) < 0 ||
             position(axis, outputs.last - 1, axis.kernel - 1) >= axis.input;
    };
    return leaves(volume_.z, {block_.z, block_.z + 1}) || leaves(volume_.y, block_.y) ||
           leaves(volume_.x, block_.x);
  }

  void stage(const Task& task, const uint8_t* input, uint8_t* space) const {
    if (meets_padding()) {
      const Factors factors = kernel_.panels.factors;
      const uint32_t level = kernel_.layer.zero_point(task, block_.rows(volume_).first) & 0xff;
      const uint32_t lane =
          (level ^ flip_of(factors)) * (bytes_of(factors) == 1 ? 0x01010101 : 0x10001);
      task.micro->copy({.rows = {reinterpret_cast<const float*>(&lane)}, .repeated = true},
                       {reinterpret_cast<float*>(space)}, {1, ceil_divide<int64_t>(bytes(), 4)});
    }
    const ConstByteRows pixels{input, channels_ * kernel_.groups};
    const Span planes = taps_inside(volume_.z, block_.z);
    for (int64_t tap = planes.first; tap < planes.last; ++tap) {
      const int64_t z = position(volume_.z, block_.z, tap);
      for (int64_t phase = 0; phase < y_.phases; ++phase) {
        const Span lines = y_.within(volume_.y, phase);
        if (lines.size() > 0) {
          const int64_t y = y_.source(volume_.y, lines.first, phase);
          const int64_t place = (lines.first * y_.phases) + phase;
          stage_lines(task, pixels.from(volume_.input_row(block_.image, z, y)), lines.size(),
                      space + (tap * plane_bytes_) + (place * line_bytes_));
        }
      }
    }
  }

  // Stages one phase's lines, the first of which is `pixels`.
  void stage_lines(const Task& task, ConstByteRows pixels, int64_t lines, uint8_t* space) const {
    const auto copy = [&](ConstByteRows from, ByteRows to, Extent extent) {
      task.micro->integer.stage(kernel_.panels.factors, from, flip(), to, extent);
    };
    for (int64_t phase = 0; phase < x_.phases; ++phase) {
      const Span groups = x_.within(volume_.x, phase);
      if (groups.size() == 0) {
        continue;
      }
      const ConstByteRows from{pixels[x_.source(volume_.x, groups.first, phase)],
                               y_.step * volume_.x.input * pixels.stride};
      const ByteRows to{space + (((groups.first * x_.phases) + phase) * pixel_bytes_),
                        y_.phases * line_bytes_};
      if (x_.step == 1 && x_.phases == 1 && kernel_.groups == 1) {
        copy(from, to, {lines, groups.size() * channels_});
        continue;
      }
      for (int64_t line = 0; line < lines; ++line) {
        copy({from[line], x_.step * pixels.stride}, {to[line], x_.phases * pixel_bytes_},
             {groups.size(), channels_});
      }
    }
  }

  const IntegerConvolution& kernel_;
  const Volume& volume_;
  Block block_;
  StagedAxis y_;
  StagedAxis x_;
  int64_t channels_;  // of a group
  int64_t pixel_bytes_;
  int64_t line_bytes_;
  int64_t plane_bytes_;
};

struct Workspace {
  int64_t* row_starts;
  int64_t* run_starts;
  int32_t* offsets;
  int32_t* row_zero_points;
  int32_t* row_sums;
  int32_t* weight_zero_points;

  Workspace(const IntegerConvolution& kernel, Scratch& scratch)
      : row_starts(scratch.take<int64_t>(kernel.lines.piece * kernel.pixels.piece)),
        run_starts(scratch.take<int64_t>(kernel.panels.runs)),
        offsets(scratch.take<int32_t>(kernel.columns.piece)),
        row_zero_points(scratch.take<int32_t>(kernel.lines.piece * kernel.pixels.piece)),
        row_sums(scratch.take<int32_t>(kernel.lines.piece * kernel.pixels.piece)),
        weight_zero_points(scratch.take<int32_t>(kernel.columns.piece)) {}
};

// The sum of (a - za)(w - zw) is that of aw, less za times that of w, less zw times that of a - za.
// This gives the last, for those of the layer's columns.
Correction correct_for_weights(const IntegerConvolution& kernel, const Task& task,
                               const Workspace& space, const Patches& patches, Span rows,
                               Span columns) {
  const IntegerLayer& layer = kernel.layer;
  const auto* each = task.data<uint32_t>(IntegerLayer::weight_zero_points);
  if (each == nullptr && layer.weight_zero_point == 0) {
    return {};
  }
  task.micro->integer.sum_patches(patches, rows.size(), space.row_sums);
  const auto depth = static_cast<uint32_t>(kernel.panels.runs * kernel.panels.run);
  const uint32_t factor = each != nullptr ? 1 : layer.weight_zero_point;
  const bool shared = layer.share_zero_point(rows);
  const uint32_t first = layer.zero_point(task, rows.first);
  for (int64_t row = 0; row < rows.size(); ++row) {
    const uint32_t zero_point = shared ? first : layer.zero_point(task, rows.first + row);
    space.row_sums[row] =
        static_cast<int32_t>(factor * ((depth * zero_point) - space.row_sums[row]));
  }
  if (each == nullptr) {
    return {space.row_sums};
  }
  for (int64_t c = 0; c < columns.size(); ++c) {
    space.weight_zero_points[c] =
        static_cast<int32_t>(each[columns.first + c] + layer.weight_zero_point);
  }
  return {space.row_sums, space.weight_zero_points};
}

// And this the one before it, where the rows differ in za. Otherwise it is among the offsets.
Correction correct_for_data(const IntegerConvolution& kernel, const Task& task,
                            const Workspace& space, const int32_t* weight_sums, Span rows,
                            Span columns) {
  const IntegerLayer& layer = kernel.layer;
  const uint32_t taken = flip_of(kernel.panels.factors);  // from the data, as it was staged
  if (layer.share_zero_point(rows)) {
    layer.start_sums(task, columns, weight_sums,
                     static_cast<int32_t>(layer.zero_point(task, rows.first) - taken),
                     space.offsets);
    return {};
  }
  layer.start_sums(task, columns, weight_sums, 0, space.offsets);
  for (int64_t row = 0; row < rows.size(); ++row) {
    space.row_zero_points[row] =
        static_cast<int32_t>(taken - layer.zero_point(task, rows.first + row));
  }
  return {space.row_zero_points, weight_sums};
}

// Panels that are multiplied together share their calls' costs, and give longer rows to store. They
// are fetched while those before them are in use, so they must be small beside the cache.
int64_t columns_at_once(const IntegerPanels& panels, int64_t rows) {
  constexpr int64_t kMostBytes = 32 << 10;
  if (rows == 1) {
    return IntegerProduct::kMostColumnsOfOneRow;
  }
  int64_t columns = IntegerProduct::kMostColumns;
  while (columns > panels.layout.width && columns * panels.column_bytes() > kMostBytes) {
    columns /= 2;
  }
  return columns;
}

}  // namespace

Footprint IntegerConvolution::footprint() const {
  const int64_t all_channels = groups * channels;
  const int64_t matrices = groups * (weights_per_image ? volume.images : 1);
  Footprint result =
      layer.footprint(volume.input_pixels() * all_channels, matrices * panels.bytes());
  Scratch scratch(nullptr);
  const Workspace space(*this, scratch);
  scratch.take<uint8_t>(Stage(*this, {.y = lines[0], .x = pixels[0]}).bytes());
  result.scratch_floats = scratch.floats();
  result.multiply_adds = times(layer.rows, layer.columns, panels.runs, panels.run);
  return result;
}

Fault IntegerConvolution::run(const Task& task) const {
  // Neighbouring tasks tend to one thread, so they share the larger of the two operands.
  int64_t number = task.index;
  const bool by_columns = columns.total > layer.rows;
  const int64_t group = take_digit(number, groups);
  const int64_t inner_piece = take_digit(number, by_columns ? 1 : columns.pieces());
  Block block;
  block.x = pixels[take_digit(number, pixels.pieces())];
  block.y = lines[take_digit(number, lines.pieces())];
  block.z = take_digit(number, volume.z.output);
  block.image = take_digit(number, volume.images);
  const Span own = columns[by_columns ? number : inner_piece];
  const Span placed{(group * panels.columns) + own.first, (group * panels.columns) + own.last};
  const Span rows = block.rows(volume);

  Scratch scratch(task.scratch);
  const Workspace space(*this, scratch);
  const Patches patches =
      Stage(*this, block)
          .patches(task, group, scratch.take<uint8_t>(0), space.row_starts, space.run_starts);
  const int64_t matrix = ((weights_per_image ? block.image : 0) * groups) + group;
  const int8_t* packed = task.data<int8_t>(IntegerLayer::weights) + (matrix * panels.bytes());
  if (const Fault fault = panels.check_spills(packed, own); fault.happened) {
    return fault;
  }
  const int32_t* sums = panels.sums(packed) + own.first;
  const std::array corrections = {correct_for_data(*this, task, space, sums, rows, placed),
                                  correct_for_weights(*this, task, space, patches, rows, placed)};

  const Destination destination = layer.destination(task).from(rows.first, placed.first);
  const int64_t column_bytes = panels.column_bytes();
  const int64_t padded_columns = panels.padded_columns();
  const int64_t at_once = columns_at_once(panels, rows.size());
  for (int64_t c = 0; c < own.size(); c += at_once) {
    const int64_t left = padded_columns - (own.first + c);
    const int64_t width = lesser(at_once, panels.layout.padded(own.size() - c));
    IntegerProduct product{.factors = panels.factors,
                           .extent = {rows.size(), lesser(width, own.size() - c)},
                           .a = patches,
                           .b = packed + ((own.first + c) * column_bytes),
                           .layout = panels.layout,
                           .offsets = space.offsets + c,
                           .spills = panels.spills(packed, own.first + c),
                           .corrections = corrections,
                           .c = destination.from(0, c),
                           .next_bytes = lesser(width, left - width) * column_bytes};
    for (Correction& correction : product.corrections) {
      correction.columns = advanced(correction.columns, c);
    }
    task.micro->integer.multiply_panels(product);
  }
  layer.finish(task, rows, placed);
  return {};
}

}  // namespace trivet::kernels

#include "kernels/blocks/matmul.h"

#include "kernels/scratch.h"

namespace trivet::kernels {
namespace {

Access reads_matrix(const BlockFormat& format, int64_t depth, int64_t columns) {
  return reads(BlockFormat::strips(columns) * format.strip_bytes(depth), 1).aligned_to(4);
}

struct Workspace {
  Rows sums;
  Rows gates;
  Rows widened;

  Workspace(const BlockMatMul& kernel, Scratch& scratch) {
    const auto take = [&](bool needed, int64_t rows, int64_t stride) {
      return needed ? Rows{scratch.take<float>(rows * stride), stride} : Rows{};
    };
    sums = take(true, kernel.shape.rows.piece, spread(kernel.width));
    gates = take(kernel.gated, kernel.shape.rows.piece, spread(kernel.width));
    widened = take(!kernel.rounded, kernel.shape.depths.piece, kernel.layout.width);
  }
};

// One task's rows.
class Multiplier {
 public:
  Multiplier(const BlockMatMul& kernel, const Task& task, Span rows, Rows widened)
      : kernel_(kernel),
        shape_(kernel.shape),
        task_(task),
        micro_(*task.micro),
        rows_(rows),
        widened_(widened),
        strip_bytes_(shape_.format.strip_bytes(shape_.depths.total)) {}

  void multiply(size_t weights, size_t bias, Span columns, Rows sums) const {
    fill_zeros(micro_, sums, {rows_.size(), round_up<int64_t>(columns.size(), kStrip)});
    const RowsOf<const uint8_t> strips{task_.data<uint8_t>(weights), strip_bytes_};
    const auto panel_of = [&](Span depths) {
      return BlockPanel{
          .format = shape_.format,
          .strips = strips.from(columns.first / kStrip, shape_.format.strip_bytes(depths.first)),
          .count = BlockFormat::strips(columns.size()),
          .blocks = shape_.format.blocks(depths.size())};
    };
    if (rows_.size() == 1 && shape_.format.holds_floats()) {
      const int64_t depth = shape_.depths.total;
      micro_.blocks.multiply_floats(panel_of({0, depth}),
                                    task_.data(BlockMatMul::input) + (rows_.first * depth),
                                    shape_.depths.piece, sums.data);
    } else {
      for (int64_t pass = 0; pass < shape_.depths.pieces(); ++pass) {
        const Span depths = shape_.depths[pass];
        kernel_.rounded ? add_rounded(panel_of(depths), depths, sums)
                        : add_widened(panel_of(depths), depths, sums);
      }
    }
    if (const float* addend = task_.data(bias)) {
      micro_.binary(BinaryFunction::add, {sums}, {{addend + columns.first, 0}}, sums,
                    {rows_.size(), columns.size()});
    }
  }

 private:
  static BlockPanel part_of(BlockPanel panel, int64_t first, int64_t most) {
    panel.strips = panel.strips.from(first);
    panel.count = lesser(most, panel.count - first);
    return panel;
  }

  void add_rounded(const BlockPanel& panel, Span depths, Rows sums) const {
    const int64_t step = rows_.size() == 1 ? panel.count : BlockProduct::kMostStrips;
    const auto rows = shape_.pass_of(task_.data<const RoundedRun>(BlockMatMul::input), depths);
    // After this pass comes the next, or else the top of the strips that follow.
    const uint8_t* afterwards = panel.strips.data + shape_.format.strip_bytes(depths.size());
    afterwards += depths.last == shape_.depths.total ? (panel.count - 1) * strip_bytes_ : 0;
    for (int64_t strip = 0; strip < panel.count; strip += step) {
      micro_.blocks.multiply(
          {.panel = part_of(panel, strip, step),
           .rows = rows.from(rows_.first),
           .row_count = rows_.size(),
           .sums = sums.from(0, strip * kStrip),
           .next = strip + step < panel.count ? panel.strips[strip + step] : afterwards});
    }
  }

  void add_widened(const BlockPanel& panel, Span depths, Rows sums) const {
    const ConstRows x{task_.data(BlockMatMul::input), shape_.depths.total};
    const int64_t step = kernel_.layout.width / kStrip;
    for (int64_t strip = 0; strip < panel.count; strip += step) {
      const BlockPanel part = part_of(panel, strip, step);
      micro_.blocks.widen(part, widened_);
      micro_.multiply_panel({.extent = {rows_.size(), part.count * kStrip},
                             .depth = depths.size(),
                             .a = x.from(rows_.first, depths.first),
                             .b = widened_,
                             .addend = sums.from(0, strip * kStrip),
                             .c = sums.from(0, strip * kStrip)});
    }
  }

  const BlockMatMul& kernel_;
  const BlockRows& shape_;
  const Task& task_;
  const MicroKernels& micro_;
  Span rows_;
  Rows widened_;
  int64_t strip_bytes_;
};

}  // namespace

Footprint RoundRows::footprint() const {
  const int64_t depth = shape.depths.total;
  return {.operands = {reads(shape.rows.total * depth),
                       writes(shape.rounded_bytes(), 1).aligned_to(alignof(RoundedRun)),
                       reads(depth), reads(depth)},
          .scratch_floats = normalizes ? depth : 0};
}

Fault RoundRows::run(const Task& task) const {
  const int64_t depth = shape.depths.total;
  const Span rows = shape.rows[task.index];
  for (int64_t row = rows.first; row < rows.last; ++row) {
    const float* x = task.data(input) + (row * depth);
    if (normalizes) {
      task.micro->normalize({task.data(scale), task.data(bias), epsilon, centred}, {x},
                            {task.scratch}, {1, depth});
      x = task.scratch;
    }
    for (int64_t pass = 0; pass < shape.depths.pieces(); ++pass) {
      const Span depths = shape.depths[pass];
      const RowsOf<RoundedRun> y = shape.pass_of(task.data<RoundedRun>(output), depths);
      task.micro->blocks.round(shape.format, x + depths.first, depths.size(), y[row], y.stride);
    }
  }
  return {};
}

Footprint BlockMatMul::footprint() const {
  const int64_t rows = shape.rows.total;
  const int64_t depth = shape.depths.total;
  const Access matrix = reads_matrix(shape.format, depth, columns.total);
  Scratch scratch(nullptr);
  const Workspace space(*this, scratch);
  return {.operands = {rounded ? reads(shape.rounded_bytes(), 1).aligned_to(alignof(RoundedRun))
                               : reads(rows * depth),
                       matrix, writes(rows * columns.total), reads(columns.total),
                       reads(rows * columns.total), matrix, reads(columns.total)},
          .scratch_floats = scratch.floats(),
          .multiply_adds = times(rows, depth, columns.total, gated ? 2 : 1),
          .arithmetic = rounded ? DataType::i8 : DataType::f32};
}

Fault BlockMatMul::run(const Task& task) const {
  const MicroKernels& micro = *task.micro;
  const Span rows = shape.rows[task.index / columns.pieces()];
  const Span own = columns[task.index % columns.pieces()];
  Scratch scratch(task.scratch);
  const Workspace space(*this, scratch);
  const Multiplier multiplier(*this, task, rows, space.widened);
  for (int64_t first = own.first; first < own.last; first += width) {
    const Span part{first, lesser(first + width, own.last)};
    const Extent extent{rows.size(), part.size()};
    multiplier.multiply(weights, bias, part, space.sums);
    if (gated) {
      multiplier.multiply(gate, gate_bias, part, space.gates);
      activate_rows(micro, activation, space.gates, extent);
      micro.binary(BinaryFunction::multiply, {space.sums}, {space.gates}, space.sums, extent);
    }
    const Rows y = Rows{task.data(output), columns.total}.from(rows.first, first);
    if (const ConstRows addend{task.data(residual), columns.total}; addend.data != nullptr) {
      micro.binary(BinaryFunction::add, {space.sums}, {addend.from(rows.first, first)}, y, extent);
    } else {
      micro.copy({space.sums}, y, extent);
    }
  }
  return {};
}

Footprint BlockGather::footprint() const {
  return {.operands = {reads_matrix(format, depth, columns), reads(results.total, sizeof(int64_t)),
                       writes(results.total * depth)},
          .touched_bytes = times(results.total, depth, 4 + (format.bits() / 8.0))};
}

Fault BlockGather::run(const Task& task) const {
  const Span own = results[task.index];
  for (int64_t i = own.first; i < own.last; ++i) {
    const int64_t column = task.data<int64_t>(indices)[i];
    if (const Fault fault = check_index(column, 0, columns); fault.happened) {
      return fault;
    }
    widen_column(format, task.data<uint8_t>(weights), depth, column,
                 task.data(output) + (i * depth));
  }
  return {};
}

}  // namespace trivet::kernels

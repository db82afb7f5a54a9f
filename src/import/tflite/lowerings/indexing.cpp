// Operators that read or write at indices, and those that find indices.
#include <algorithm>
#include <limits>
#include <numeric>

#include "import/tflite/lowerings/layer.h"
#include "import/tflite/table.h"
#include "ops/geometry.h"

namespace trivet::tflite {
namespace {

Term indices_of(Call& call, size_t i) {
  const Term indices = call.raw(i);
  return indices.dtype() == DataType::i32 ? indices : indices.cast(DataType::i64);
}

// The core counts a negative index from the end, and TFLite has none. One that is computed at run
// becomes an index that the core refuses.
Term indices_to_read(Call& call, size_t i) {
  const Term indices = indices_of(call, i);
  const std::optional<Shape> known = indices.known_integers();
  if (!known) {
    return where(indices < 0, std::numeric_limits<int32_t>::min(), indices);
  }
  for (const int64_t index : *known) {
    expect(index >= 0, "the index {} is negative", index);
  }
  return indices;
}

Items gather(Call& call) {
  const auto& options = call.options<schema::GatherOptions>();
  const Term x = call.raw(0);
  const Term indices = indices_to_read(call, 1);
  if (options.batch_dims() == 0) {
    return x.gather(indices, options.axis());
  }
  const auto rank = static_cast<int64_t>(indices.rank());
  const auto axis = static_cast<int64_t>(normalize_axis(options.axis(), x.rank()));
  const int64_t batch = options.batch_dims() + (options.batch_dims() < 0 ? rank : 0);
  expect(batch >= 0 && batch <= axis && batch <= rank, "it cannot have {} batch axes", batch);
  const Term picked =
      emit(op::GatherNd{.batch_axes = batch}, {x.move_axis(axis, batch), indices.unsqueeze({-1})});
  // The indices' own axes go behind those that stood before `axis`.
  Axes order(picked.rank());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + batch, order.begin() + rank, order.begin() + rank + axis - batch);
  return picked.transpose(order);
}

Items gather_nd(Call& call) {
  return emit(op::GatherNd{}, {call.raw(0), indices_to_read(call, 1)});
}

// Only the rows that are looked up are dequantised.
Items embedding_lookup(Call& call) {
  const Term indices = indices_to_read(call, 0);
  if (!is_float(data_type(call.declared_output()))) {
    return call.raw(1).gather(indices);
  }
  const auto [table, quantization] = weights_for_floats(call, 1);
  const Term rows = table.gather(indices);
  if (!quantization || quantization->per_tensor() || quantization->axis != 0) {
    return Stored{rows, quantization}.real();
  }
  const Shape count = {std::ssize(quantization->scales)};
  const auto of_rows = [&](Tensor all) {
    return constant(call.graph(), std::move(all))
        .gather(indices)
        .cast(DataType::f32)
        .along(rows, 0);
  };
  return (rows.cast(DataType::f32) - of_rows(Tensor::from(count, quantization->zero_points))) *
         of_rows(Tensor::from(count, quantization->scales));
}

Items scatter_nd(Call& call) {
  const Term updates = call.raw(1);
  const bool logical = updates.dtype() == DataType::boolean;
  return emit(op::ScatterNd{.combine = logical ? BinaryFunction::bit_or : BinaryFunction::add},
              {updates.like(0).expand({call.raw(2)}), indices_of(call, 0), updates});
}

Items sparse_to_dense(Call& call) {
  const Term sizes = call.raw(1);
  const Term indices = indices_of(call, 0).reshape({-1, sizes.size(0)});
  return emit(op::ScatterNd{}, {call.raw(3).as_scalar().expand({sizes}), indices,
                                call.raw(2).expand({indices.size(0)})});
}

// The start is moved as far as it takes for the update to fit.
Items dynamic_update_slice(Call& call) {
  const Term x = call.raw(0);
  const Term update = call.raw(1);
  const Term wanted = call.raw(2).cast(DataType::i64);
  expect(update.rank() == x.rank(), "the update must have {} axes, not {}", x.rank(),
         update.rank());
  auto indexed = static_cast<int64_t>(x.rank());  // the axes after these are replaced whole
  while (indexed > 0 && x.dim(indexed - 1) == update.dim(indexed - 1)) {
    --indexed;
  }
  if (indexed == 0) {
    return update;
  }
  const Term starts = minimum(maximum(wanted, 0), x.sizes() - update.sizes());
  const Term grid = starts.like(0).expand({update.sizes(0, indexed)});
  Terms coordinates;
  for (int64_t axis = 0; axis < indexed; ++axis) {
    coordinates.push_back(grid + (update.positions(axis) + starts.gather(axis)).along(grid, axis));
  }
  return emit(op::ScatterNd{}, {x, stack(coordinates, -1), update});
}

// Elements with a negative segment go to a spare one, which is then dropped.
Term segmented(Call& call, BinaryFunction combine, double identity, Term count) {
  const Term x = call.raw(0);
  const Term segments = call.raw(1).cast(DataType::i64);
  const Term start =
      x.like(identity).expand({count + 1, x.sizes(static_cast<int64_t>(segments.rank()))});
  const Term places = where(segments < 0, count.as_scalar(), segments).unsqueeze({-1});
  return emit(op::ScatterNd{.combine = combine}, {start, places, x}).slice(0, 0, -1);
}

Items segment_sum(Call& call) {
  const Term segments = call.raw(1).cast(DataType::i64);
  const Term count = maximum(segments.reduce(Reduction::maximum, 0), -1) + 1;
  const Term in_range = segments.reduce(Reduction::minimum, 0) >= 0;
  return segmented(call, BinaryFunction::add, 0,
                   emit(op::Require{.message = "a segment's id is negative"}, {in_range, count}));
}

template <BinaryFunction kCombine>
Items unsorted_segments(Call& call) {
  const bool real = is_float(call.raw(0).dtype());
  double identity = kCombine == BinaryFunction::multiply ? 1 : 0;
  if (kCombine == BinaryFunction::minimum) {
    identity =
        real ? double{std::numeric_limits<float>::max()} : std::numeric_limits<int32_t>::max();
  } else if (kCombine == BinaryFunction::maximum) {
    identity =
        real ? double{std::numeric_limits<float>::lowest()} : std::numeric_limits<int32_t>::min();
  }
  return segmented(call, kCombine, identity, call.raw(2).cast(DataType::i64).as_list());
}

Items one_hot(Call& call) {
  const Term indices = call.raw(0).cast(DataType::i64).unsqueeze({-1});
  const Term hot = equal(indices, count_to(call.raw(1)));
  return where(hot, call.raw(2).as_scalar(), call.raw(3).as_scalar())
      .move_axis(-1, call.options<schema::OneHotOptions>().axis());
}

Items reverse_sequence(Call& call) {
  const auto& options = call.options<schema::ReverseSequenceOptions>();
  const Term x = call.raw(0);
  const Term lengths = call.raw(1).cast(DataType::i64).along(x, options.batch_dim());
  const Term steps = x.positions(options.seq_dim()).along(x, options.seq_dim());
  const Term sources = where(steps < lengths, lengths - 1 - steps, steps).expand({x.sizes()});
  return emit(op::GatherElements{.axis = options.seq_dim()}, {x, sources});
}

// As in LiteRT, the rest is 0 whatever the zero point.
Items matrix_diag(Call& call) {
  const Term x = call.raw(0);
  const Term places = x.positions(-1);
  return where(equal(places.unsqueeze({1}), places), x.unsqueeze({-1}), 0);
}

Items matrix_set_diag(Call& call) {
  const Term x = call.raw(0);
  const Term diagonal = call.raw(1);
  const Term by_column = diagonal.pad(-1, 0, x.size(-1) - diagonal.size(-1)).unsqueeze({-2});
  return where(equal(x.positions(-2).unsqueeze({1}), x.positions(-1)), by_column, x);
}

Items where_true(Call& call) {
  return emit(op::NonZero{}, {call.raw(0)}).transpose({1, 0});
}

Items unique(Call& call) {
  const Terms results = emit_all(call.graph(), op::Unique{.sorted = false}, {call.raw(0)});
  return Terms{results[0], results[2]};
}

constexpr Lowering kLowerings[] = {
    {"DYNAMIC_UPDATE_SLICE", dynamic_update_slice},
    {"EMBEDDING_LOOKUP", embedding_lookup},
    {"GATHER", gather},
    {"GATHER_ND", gather_nd},
    {"MATRIX_DIAG", matrix_diag},
    {"MATRIX_SET_DIAG", matrix_set_diag},
    {"ONE_HOT", one_hot},
    {"REVERSE_SEQUENCE", reverse_sequence},
    {"SCATTER_ND", scatter_nd},
    {"SEGMENT_SUM", segment_sum},
    {"SPARSE_TO_DENSE", sparse_to_dense},
    {"UNIQUE", unique},
    {"UNSORTED_SEGMENT_MAX", unsorted_segments<BinaryFunction::maximum>},
    {"UNSORTED_SEGMENT_MIN", unsorted_segments<BinaryFunction::minimum>},
    {"UNSORTED_SEGMENT_PROD", unsorted_segments<BinaryFunction::multiply>},
    {"UNSORTED_SEGMENT_SUM", unsorted_segments<BinaryFunction::add>},
    {"WHERE", where_true},
};

}  // namespace

Lowerings indexing_lowerings() {
  return kLowerings;
}

}  // namespace trivet::tflite

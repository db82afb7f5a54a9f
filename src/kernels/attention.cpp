#include "kernels/attention.h"

#include "kernels/scratch.h"

namespace trivet::kernels {
namespace {

constexpr int64_t kMostKeys = Attention::kMostKeysInAPart;
constexpr int64_t kQueries = Attention::kQueriesAtOnce;
constexpr float kMasked = -kInfinity;

// Even parts, in whole panels.
Split split_keys(const Attention& kernel) {
  const int64_t keys = greater<int64_t>(kernel.keys, 1);
  return {kernel.keys,
          round_up<int64_t>(ceil_divide(keys, ceil_divide(keys, kMostKeys)), kernel.layout.width)};
}

Rows take_parts(const Attention& kernel, const Panels& panels, Scratch& scratch) {
  const int64_t parts =
      lesser<int64_t>(kernel.packed_parts, greater<int64_t>(split_keys(kernel).pieces(), 1));
  return {scratch.take<float>(parts * panels.size()), panels.size()};
}

struct Workspace {
  Rows keys;  // these two have a row for each part that is packed
  Rows values;
  Rows scores;
  float* queries;
  float* staging;
  float* factors;
  float* peaks;  // these two for each of the task's queries
  float* totals;

  Workspace(const Attention& kernel, int64_t most_keys, Scratch& scratch)
      : keys(take_parts(kernel, {kernel.layout, kernel.depth, most_keys}, scratch)),
        values(take_parts(kernel, {kernel.layout, most_keys, kernel.value_depth}, scratch)),
        scores{scratch.take<float>(kQueries * spread(most_keys)), spread(most_keys)},
        queries(scratch.take<float>(kQueries * kernel.depth)),
        staging(scratch.take<float>(
            Panels{kernel.layout}.staging({kQueries, greater(most_keys, kernel.depth)}))),
        factors(scratch.take<float>(kQueries)),
        peaks(scratch.take<float>(kernel.queries.piece)),
        totals(scratch.take<float>(kernel.queries.piece)) {}
};

// One task's queries. Their outputs gather the values of one part of the keys after another, and
// are scaled down whenever a part brings a higher score.
class Head {
 public:
  Head(const Attention& kernel, const Task& task, const Workspace& space)
      : kernel_(kernel),
        task_(task),
        micro_(*task.micro),
        space_(space),
        starts_(kernel.heads.offsets(task.index / kernel.queries.pieces())),
        own_(kernel.queries[task.index % kernel.queries.pieces()]) {
    fill({space.peaks}, {1, own_.size()}, kMasked);
    fill({space.totals}, {1, own_.size()}, 0);
  }

  void attend_to(const Split& keys, Span parts) const {
    for (int64_t i = 0; i < parts.size(); ++i) {
      const Span part = keys[parts.first + i];
      pack(micro_, key_panels(part), {rows_of(Attention::key).from(part.first), true},
           space_.keys[i]);
      pack(micro_, value_panels(part), {rows_of(Attention::value).from(part.first)},
           space_.values[i]);
    }
    for (int64_t first = own_.first; first < own_.last; first += kQueries) {
      const Span queries{first, lesser(first + kQueries, own_.last)};
      const Rows scaled{space_.queries, kernel_.depth};
      micro_.binary(BinaryFunction::multiply, {rows_of(Attention::query).from(first)},
                    {.rows = {&kernel_.scale}, .repeated = true}, scaled,
                    {queries.size(), kernel_.depth});
      for (int64_t i = 0; i < parts.size(); ++i) {
        if (const Span part = keys[parts.first + i];
            part.first == 0 || part.first < seen_by(queries.last - 1)) {
          score(space_.keys[i], queries, part);
          gather(space_.values[i], queries, part);
        }
      }
    }
  }

  void finish() const {
    const bool zeros = kernel_.zero_masked_rows || kernel_.keys == 0;
    for (int64_t i = 0; i < own_.size(); ++i) {
      space_.totals[i] = zeros && space_.totals[i] == 0 ? 0 : 1 / space_.totals[i];
    }
    scale_rows(rows_of(Attention::output).from(own_.first), own_.size(), space_.totals);
  }

 private:
  Rows rows_of(Attention::Operand operand) const {
    return {advanced(task_.data(operand), starts_[operand]), kernel_.row_strides[operand]};
  }

  Panels key_panels(Span keys) const { return {kernel_.layout, kernel_.depth, keys.size()}; }
  Panels value_panels(Span keys) const {
    return {kernel_.layout, keys.size(), kernel_.value_depth};
  }

  // How many of the keys.
  int64_t seen_by(int64_t query) const {
    return kernel_.keys - (kernel_.causal ? kernel_.queries.total - 1 - query : 0);
  }

  void fill(Rows rows, Extent extent, float value) const {
    micro_.copy({.rows = {&value}, .repeated = true}, rows, extent);
  }

  void scale_rows(Rows y, int64_t rows, const float* factors) const {
    micro_.binary(BinaryFunction::multiply, {y}, {.rows = {factors, 1}, .repeated = true}, y,
                  {rows, kernel_.value_depth});
  }

  void score(const float* packed, Span queries, Span keys) const {
    multiply(micro_,
             {.panels = key_panels(keys),
              .b = packed,
              .addend = rows_of(Attention::mask).from(queries.first, keys.first),
              .c = space_.scores,
              .staging = space_.staging},
             {space_.queries, kernel_.depth}, queries.size());
    for (int64_t query = queries.first; query < queries.last && seen_by(query) < keys.last;
         ++query) {
      const int64_t seen = greater<int64_t>(seen_by(query) - keys.first, 0);
      fill(space_.scores.from(query - queries.first, seen), {1, keys.size() - seen}, kMasked);
    }
  }

  void gather(const float* packed, Span queries, Span keys) const {
    micro_.continue_softmax({.scores = space_.scores,
                             .extent = {queries.size(), keys.size()},
                             .peaks = space_.peaks + (queries.first - own_.first),
                             .totals = space_.totals + (queries.first - own_.first),
                             .factors = space_.factors});
    const Rows y = rows_of(Attention::output).from(queries.first);
    if (keys.first > 0) {
      scale_rows(y, queries.size(), space_.factors);
    }
    multiply(micro_,
             {.panels = value_panels(keys),
              .b = packed,
              .addend = keys.first > 0 ? y : Rows{},
              .c = y,
              .staging = space_.staging},
             space_.scores, queries.size());
  }

  const Attention& kernel_;
  const Task& task_;
  const MicroKernels& micro_;
  const Workspace& space_;
  Walk<Attention::operand_count>::Offsets starts_;
  Span own_;
};

}  // namespace

Footprint Attention::footprint() const {
  const auto span = [&](Operand operand, int64_t rows, int64_t columns) {
    return rows == 0 ? 0 : heads.reach(operand) + ((rows - 1) * row_strides[operand]) + columns;
  };
  Scratch scratch(nullptr);
  const Workspace space(*this, split_keys(*this).piece, scratch);
  return {
      .operands = {reads(span(query, queries.total, depth)), reads(span(key, keys, depth)),
                   reads(span(value, keys, value_depth)), reads(span(mask, queries.total, keys)),
                   writes(span(output, queries.total, value_depth))},
      .scratch_floats = scratch.floats(),
      .multiply_adds = times(heads.size(), queries.total, keys, depth + value_depth),
      .arithmetic = Panels{layout}.arithmetic()};
}

Fault Attention::run(const Task& task) const {
  const Split parts = split_keys(*this);
  Scratch scratch(task.scratch);
  const Workspace space(*this, parts.piece, scratch);
  const Head head(*this, task, space);
  const int64_t count = greater<int64_t>(parts.pieces(), 1);
  for (int64_t first = 0; first < count; first += packed_parts) {
    head.attend_to(parts, {first, lesser(first + packed_parts, count)});
  }
  head.finish();
  return {};
}

}  // namespace trivet::kernels

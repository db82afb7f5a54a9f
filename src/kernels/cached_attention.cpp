#include "kernels/cached_attention.h"

#include "kernels/scratch.h"

namespace trivet::kernels {
namespace {

constexpr int64_t kPage = CacheShape::kPage;
constexpr int64_t kPart = Attending::kPart;

// Its rows are the heads of one group, token by token.
struct Workspace {
  Rows queries;
  Rows scores;
  Rows part;    // a Partial for each
  Rows joined;  // likewise
  float* page;
  float* peaks;
  float* totals;
  float* factors;

  Workspace(const Attending& shape, int64_t tokens, Scratch& scratch) {
    const int64_t rows = tokens * shape.heads;
    const auto take = [&](int64_t stride) {
      return Rows{scratch.take<float>(rows * stride), stride};
    };
    queries = take(shape.cache.depth);
    scores = take(spread(kPart));
    part = take(spread(shape.partial_floats()));
    joined = take(shape.partial_floats());
    page = scratch.take<float>(shape.cache.half_page());
    peaks = take(1).data;
    totals = take(1).data;
    factors = take(1).data;
  }

  static int64_t floats(const Attending& shape, int64_t tokens) {
    Scratch scratch(nullptr);
    const Workspace space(shape, tokens, scratch);
    return scratch.floats();
  }
};

// The queries of one group at some neighbouring positions.
class Group {
 public:
  Group(const Attending& shape, const Task& task, const Workspace& space, int64_t group,
        Span positions, const float* first_token)
      : shape_(shape),
        micro_(*task.micro),
        space_(space),
        cache_(task.data<uint16_t>(CachedAttention::cache)),
        group_(group),
        positions_(positions),
        rows_(positions.size() * shape.heads) {
    const int64_t own = shape.heads * shape.cache.depth;
    micro_.binary(BinaryFunction::multiply,
                  {{first_token + (group * own), shape.cache.groups * own}},
                  {.rows = {&shape.scale}, .repeated = true}, {space.queries.data, own},
                  {positions.size(), own});
  }

  // By any of them.
  Span keys_seen() const { return {shape_.keys_seen_at(positions_.first).first, positions_.last}; }

  // Makes a Partial for each row.
  void attend_to(int64_t part, Rows partials) const {
    const Span keys{greater(part * kPart, keys_seen().first / kPage * kPage),
                    lesser((part + 1) * kPart, positions_.last)};
    const int64_t columns = round_up(keys.size(), kPage);
    for (int64_t first = keys.first; first < keys.last; first += kPage) {
      score(keys, first);
    }
    mask(keys.first, columns);
    fill_rows(micro_, {space_.peaks}, {1, rows_}, kHiddenScore);
    fill_rows(micro_, {space_.totals}, {1, rows_}, 0);
    micro_.continue_softmax(
        {space_.scores, {rows_, columns}, space_.peaks, space_.totals, space_.factors});
    for (int64_t first = keys.first; first < keys.last; first += kPage) {
      gather(keys, first, partials);
    }
    for (int64_t row = 0; row < rows_; ++row) {
      Partial(partials[row], shape_.cache.depth).set(space_.peaks[row], space_.totals[row]);
    }
  }

 private:
  const uint16_t* keys_at(int64_t position) const {
    return cache_ + shape_.cache.keys_at(lesser(position / kPage, shape_.cache.pages - 1), group_);
  }
  const uint16_t* values_at(int64_t position) const {
    return keys_at(position) + shape_.cache.half_page();
  }

  // By the half page in scratch.
  void multiply(const PanelProduct& whole) const { multiply_page(micro_, shape_.layout, whole); }

  void score(Span keys, int64_t first) const {
    micro_.blocks.from_halves(
        {keys_at(first)}, {space_.page}, {1, shape_.cache.half_page()},
        first + kPage < keys.last ? keys_at(first + kPage) : values_at(keys.first));
    multiply({.extent = {rows_, lesser(kPage, keys.last - first)},
              .depth = shape_.cache.depth,
              .a = space_.queries,
              .b = {space_.page, kPage},
              .c = space_.scores.from(0, first - keys.first)});
  }

  void mask(int64_t first_key, int64_t columns) const {
    for (int64_t i = 0; i < positions_.size(); ++i) {
      const Span seen = shape_.keys_seen_at(positions_.first + i);
      const Rows scores = space_.scores.from(i * shape_.heads);
      fill_rows(micro_, scores, {shape_.heads, lesser(seen.first - first_key, columns)},
                kHiddenScore);
      const int64_t end = lesser(greater<int64_t>(seen.last - first_key, 0), columns);
      fill_rows(micro_, scores.from(0, end), {shape_.heads, columns - end}, kHiddenScore);
    }
  }

  void gather(Span keys, int64_t first, Rows partials) const {
    const int64_t depth = shape_.cache.depth;
    const int64_t count = lesser(kPage, keys.last - first);
    micro_.blocks.from_halves(
        {values_at(first)}, {space_.page}, {1, count * depth},
        first + kPage < keys.last ? values_at(first + kPage) : keys_at(first + kPage));
    multiply({.extent = {rows_, depth},
              .depth = count,
              .a = space_.scores.from(0, first - keys.first),
              .b = {space_.page, depth},
              .addend = first > keys.first ? partials : Rows{},
              .c = partials});
  }

  const Attending& shape_;
  const MicroKernels& micro_;
  const Workspace& space_;
  const uint16_t* cache_;
  int64_t group_;
  Span positions_;
  int64_t rows_;
};

// How much of the cache is read is known only to a run, so profiles count none of it.
Footprint attention_footprint(const Attending& shape, const Split& tokens, int64_t results) {
  const int64_t queries = tokens.total * shape.cache.groups * shape.heads * shape.cache.depth;
  return {.operands = {reads(queries), reads(shape.cache.size(), 2).aligned_to(4), reads(1),
                       writes(results)},
          .scratch_floats = Workspace::floats(shape, tokens.piece),
          .multiply_adds = times(queries, tokens.total + 1),
          .touched_bytes = times(queries, 2 * sizeof(float))};
}

}  // namespace

Footprint Rotate::footprint() const {
  const int64_t size = tokens.total * heads * depth;
  return {{reads(size), reads(tokens.total * pairs), reads(tokens.total * pairs), writes(size)}};
}

Fault Rotate::run(const Task& task) const {
  const Span own = tokens[task.index];
  for (int64_t token = own.first; token < own.last; ++token) {
    const ConstRows x = ConstRows{task.data(input), depth}.from(token * heads);
    const Rows y = Rows{task.data(output), depth}.from(token * heads);
    task.micro->blocks.rotate({x, task.data(cosines) + (token * pairs),
                               task.data(sines) + (token * pairs), y, heads, pairs, neighbours});
    if (depth > 2 * pairs && x.data != y.data) {
      task.micro->copy({x.from(0, 2 * pairs)}, y.from(0, 2 * pairs), {heads, depth - (2 * pairs)});
    }
  }
  return {};
}

Footprint ExtendCache::footprint() const {
  const int64_t added = tokens * cache.groups * cache.depth;
  return {.operands = {reads(added), reads(added), reads(cache.size(), 2), reads(1),
                       writes(cache.size(), 2)},
          .scratch_floats = cache.depth,
          .touched_bytes = times(added, 12)};
}

Fault ExtendCache::run(const Task& task) const {
  const int64_t start = *task.data<int32_t>(position);
  const uint16_t* before = task.data<uint16_t>(earlier);
  auto* after = task.data<uint16_t>(later);
  auto* halves = reinterpret_cast<uint16_t*>(task.scratch);
  const Fault fault = cache.check(start, tokens);
  const Span own = groups[task.index];
  for (int64_t group = own.first; group < own.last && !fault.happened; ++group) {
    for (int64_t page = 0; before != after && page < cache.pages; ++page) {
      for (int64_t i = cache.keys_at(page, group); i < cache.keys_at(page, group + 1); ++i) {
        after[i] = before[i];
      }
    }
    for (int64_t token = 0; token < tokens; ++token) {
      const int64_t page = (start + token) / kPage;
      const int64_t slot = (start + token) % kPage;
      const int64_t row = ((token * cache.groups) + group) * cache.depth;
      task.micro->blocks.to_halves(task.data(key) + row, halves, cache.depth);
      uint16_t* column = after + cache.keys_at(page, group) + slot;
      for (int64_t i = 0; i < cache.depth; ++i) {
        column[i * kPage] = halves[i];
      }
      task.micro->blocks.to_halves(task.data(value) + row,
                                   after + cache.values_at(page, group) + (slot * cache.depth),
                                   cache.depth);
    }
  }
  return fault;
}

Footprint CachedAttention::footprint() const {
  return attention_footprint(shape, tokens,
                             tokens.total * shape.cache.groups * shape.heads * shape.cache.depth);
}

Fault CachedAttention::run(const Task& task) const {
  const int64_t start = *task.data<int32_t>(position);
  if (const Fault fault = shape.cache.check(start, tokens.total); fault.happened) {
    return fault;
  }
  const int64_t depth = shape.cache.depth;
  const int64_t token_floats = shape.cache.groups * shape.heads * depth;
  const int64_t index = task.index / tokens.pieces();
  // Later tokens see more keys. With those first, the threads finish together.
  const Span own = tokens[tokens.pieces() - 1 - (task.index % tokens.pieces())];
  const int64_t rows = own.size() * shape.heads;
  Scratch scratch(task.scratch);
  const Workspace space(shape, tokens.piece, scratch);
  const Group group(shape, task, space, index, {start + own.first, start + own.last},
                    task.data(query) + (own.first * token_floats));

  const Span parts = Attending::parts_of(group.keys_seen());
  group.attend_to(parts.first, space.joined);
  for (int64_t part = parts.first + 1; part < parts.last; ++part) {
    group.attend_to(part, space.part);
    for (int64_t row = 0; row < rows; ++row) {
      Partial(space.joined[row], depth).join({space.part[row], depth});
    }
  }
  const Rows results{task.data(output) + (index * shape.heads * depth), token_floats};
  for (int64_t row = 0; row < rows; ++row) {
    Partial(space.joined[row], depth)
        .finish(results[own.first + (row / shape.heads)] + (row % shape.heads * depth));
  }
  return {};
}

Footprint AttendToParts::footprint() const {
  return attention_footprint(shape, {1, 1}, shape.all_partial_floats());
}

Fault AttendToParts::run(const Task& task) const {
  const int64_t start = *task.data<int32_t>(position);
  if (const Fault fault = shape.cache.check(start, 1); fault.happened) {
    return fault;
  }
  Scratch scratch(task.scratch);
  const Workspace space(shape, 1, scratch);
  const Span parts = Attending::parts_of(shape.keys_seen_at(start));
  const int64_t count = shape.cache.groups * parts.size();
  const Rows all{task.data(partials), shape.partial_floats()};
  for (int64_t i = count * task.index / shares; i < count * (task.index + 1) / shares; ++i) {
    Group(shape, task, space, i / parts.size(), {start, start + 1}, task.data(query))
        .attend_to(parts.first + (i % parts.size()), all.from(i * shape.heads));
  }
  return {};
}

Footprint JoinParts::footprint() const {
  const int64_t results = shape.cache.groups * shape.heads * shape.cache.depth;
  return {.operands = {writes(shape.all_partial_floats()), reads(1), writes(results)},
          .touched_bytes = times(results, 2 * sizeof(float))};
}

Fault JoinParts::run(const Task& task) const {
  const int64_t start = *task.data<int32_t>(position);
  if (const Fault fault = shape.cache.check(start, 1); fault.happened) {
    return fault;
  }
  const int64_t depth = shape.cache.depth;
  const int64_t parts = Attending::parts_of(shape.keys_seen_at(start)).size();
  for (int64_t head = 0; head < shape.cache.groups * shape.heads; ++head) {
    const int64_t first = (head / shape.heads * parts * shape.heads) + (head % shape.heads);
    const Rows own{task.data(partials) + (first * shape.partial_floats()),
                   shape.heads * shape.partial_floats()};
    const Partial joined(own[0], depth);
    for (int64_t part = 1; part < parts; ++part) {
      joined.join({own[part], depth});
    }
    joined.finish(task.data(output) + (head * depth));
  }
  return {};
}

}  // namespace trivet::kernels

#include "kernels/masked_attention.h"

#include "kernels/blocks/block.h"
#include "kernels/scratch.h"

namespace trivet::kernels {
namespace {

constexpr int64_t kPage = kKeysInAPage;

using HalfRows = RowsOf<const uint16_t>;

bool hides_all(HalfRows mask, Extent extent) {
  constexpr uint64_t kFourHidden = 0xFC00'FC00'FC00'FC00;
  uint64_t others = 0;
  for (int64_t row = 0; row < extent.rows && others == 0; ++row) {
    int64_t i = 0;
    for (; i + 4 <= extent.columns; i += 4) {
      others |= read_as<uint64_t>(mask[row] + i) ^ kFourHidden;
    }
    for (; i < extent.columns; ++i) {
      others |= mask[row][i] ^ static_cast<uint16_t>(kFourHidden);
    }
  }
  return others == 0;
}

// Writes the results of some of a team's tokens.
void finish(const Teams& teams, int64_t team, Span tokens, Rows partials, const float* sinks,
            float* output) {
  const int64_t all_heads = teams.groups * teams.heads;
  for (int64_t row = 0; row < tokens.size() * teams.heads; ++row) {
    const int64_t head = (team % teams.groups * teams.heads) + (row % teams.heads);
    const int64_t token =
        (team / teams.groups * teams.tokens.total) + tokens.first + (row / teams.heads);
    Partial(partials[row], teams.value_depth)
        .finish(output + (((token * all_heads) + head) * teams.value_depth),
                sinks != nullptr ? sinks[head] : kHiddenScore);
  }
}

void join(Rows joined, Rows later, int64_t rows, int64_t depth) {
  for (int64_t row = 0; row < rows; ++row) {
    Partial(joined[row], depth).join({later[row], depth});
  }
}

struct Workspace {
  Rows queries;
  Rows scores;
  Rows biases;  // the mask, for each token
  Rows part;    // a Partial for each row
  Rows joined;  // likewise
  Rows page;    // keys or values, as they lie
  Rows turned;  // the keys, transposed
  float* peaks;
  float* totals;
  float* factors;

  Workspace(const MaskedAttention& kernel, Scratch& scratch) {
    const Teams& teams = kernel.teams;
    const int64_t rows = teams.tokens.piece * teams.heads;
    const auto take = [&](int64_t count, int64_t stride) {
      return Rows{scratch.take<float>(count * stride), stride};
    };
    queries = take(rows, kernel.depth);
    scores = take(rows, spread(kKeysInAPart));
    biases = take(teams.tokens.piece, kKeysInAPart);
    part = take(rows, spread(Partial::floats(teams.value_depth)));
    joined = take(rows, part.stride);
    page = take(kPage, spread(greater(kernel.depth, teams.value_depth)));
    turned = take(kernel.depth, kPage);
    peaks = take(rows, 1).data;
    totals = take(rows, 1).data;
    factors = take(rows, 1).data;
  }
};

// The pages of a part that some query sees. Their scores lie side by side.
struct SeenPages {
  std::array<Span, kKeysInAPart / kPage> pages = {};
  int64_t count = 0;
  int64_t columns = 0;
};

// Some tokens of one team.
class Queries {
 public:
  Queries(const MaskedAttention& kernel, const Task& task, const Workspace& space, int64_t team,
          Span tokens)
      : kernel_(kernel),
        teams_(kernel.teams),
        micro_(*task.micro),
        space_(space),
        tokens_(tokens.size()),
        rows_(tokens.size() * teams_.heads) {
    using enum MaskedAttention::Operand;
    const int64_t batch = team / teams_.groups;
    const int64_t group = team % teams_.groups;
    const auto rows_of = [&]<class T>(const T* data, int64_t first, int64_t size) {
      return RowsOf<const T>{data, teams_.groups * size}.from(first, group * size);
    };
    keys_ = rows_of(task.data<uint16_t>(key), batch * kernel.positions, kernel.depth);
    values_ = rows_of(task.data<uint16_t>(value), batch * kernel.positions, teams_.value_depth);
    mask_ = HalfRows{task.data<uint16_t>(mask), teams_.keys}.from(
        (kernel.shares_mask ? 0 : batch * teams_.tokens.total) + tokens.first);

    const int64_t own = teams_.heads * kernel.depth;
    const float scale = kernel.cap != 0 ? kernel.scale / kernel.cap : kernel.scale;
    micro_.binary(BinaryFunction::multiply,
                  {rows_of(task.data(query), (batch * teams_.tokens.total) + tokens.first, own)},
                  {.rows = {&scale}, .repeated = true}, {space.queries.data, own}, {tokens_, own});
  }

  // Makes a Partial for each row, and says whether any saw a key.
  bool attend_to(int64_t part, Rows partials) const {
    const SeenPages seen = pages_of(part);
    fill_rows(micro_, {space_.peaks}, {1, rows_}, kHiddenScore);
    fill_rows(micro_, {space_.totals}, {1, rows_}, 0);
    if (seen.count > 0) {
      score(seen);
      adjust(seen);
      micro_.continue_softmax(
          {space_.scores, {rows_, seen.columns}, space_.peaks, space_.totals, space_.factors});
      gather(seen, partials);
    }
    for (int64_t row = 0; row < rows_; ++row) {
      Partial(partials[row], teams_.value_depth).set(space_.peaks[row], space_.totals[row]);
    }
    return seen.count > 0;
  }

 private:
  SeenPages pages_of(int64_t part) const {
    const Span keys = Split{teams_.keys, kKeysInAPart}[part];
    SeenPages seen;
    for (int64_t first = keys.first; first < keys.last; first += kPage) {
      const Span page{first, lesser(first + kPage, keys.last)};
      if (mask_.data == nullptr || !hides_all(mask_.from(0, first), {tokens_, page.size()})) {
        seen.pages[seen.count++] = page;
        seen.columns += page.size();
      }
    }
    return seen;
  }

  void score(const SeenPages& seen) const {
    for (int64_t i = 0; i < seen.count; ++i) {
      const Span page = seen.pages[i];
      micro_.blocks.from_halves(
          keys_.from(page.first), space_.page, {page.size(), kernel_.depth},
          i + 1 < seen.count ? keys_[page.last] : values_[seen.pages[0].first]);
      micro_.transpose(space_.page, space_.turned, {kernel_.depth, page.size()});
      multiply_page(micro_, kernel_.layout,
                    {.extent = {rows_, page.size()},
                     .depth = kernel_.depth,
                     .a = space_.queries,
                     .b = space_.turned,
                     .c = space_.scores.from(0, i * kPage)});
    }
  }

  // By the cap, and then the mask.
  void adjust(const SeenPages& seen) const {
    if (kernel_.cap != 0) {
      micro_.unary({UnaryFunction::tanh}, space_.scores, space_.scores, {rows_, seen.columns});
      micro_.binary(BinaryFunction::multiply, {space_.scores},
                    {.rows = {&kernel_.cap}, .repeated = true}, space_.scores,
                    {rows_, seen.columns});
    }
    if (mask_.data == nullptr) {
      return;
    }
    for (int64_t i = 0; i < seen.count; ++i) {
      const HalfRows own = mask_.from(0, seen.pages[i].first);
      micro_.blocks.from_halves(own, space_.biases.from(0, i * kPage),
                                {tokens_, seen.pages[i].size()}, own.data);
    }
    for (int64_t token = 0; token < tokens_; ++token) {
      const Rows scores = space_.scores.from(token * teams_.heads);
      micro_.binary(BinaryFunction::add, {scores}, {{space_.biases[token]}}, scores,
                    {teams_.heads, seen.columns});
    }
  }

  void gather(const SeenPages& seen, Rows partials) const {
    for (int64_t i = 0; i < seen.count; ++i) {
      const Span page = seen.pages[i];
      micro_.blocks.from_halves(values_.from(page.first), space_.page,
                                {page.size(), teams_.value_depth},
                                i + 1 < seen.count ? values_[page.last] : keys_[page.last]);
      multiply_page(micro_, kernel_.layout,
                    {.extent = {rows_, teams_.value_depth},
                     .depth = page.size(),
                     .a = space_.scores.from(0, i * kPage),
                     .b = space_.page,
                     .addend = i > 0 ? partials : Rows{},
                     .c = partials});
    }
  }

  const MaskedAttention& kernel_;
  const Teams& teams_;
  const MicroKernels& micro_;
  const Workspace& space_;
  int64_t tokens_;
  int64_t rows_;
  HalfRows keys_;
  HalfRows values_;
  HalfRows mask_;  // optional
};

}  // namespace

Footprint MaskedAttention::footprint() const {
  const int64_t rows = teams.count() * teams.rows();
  const int64_t cells = teams.count() * positions;
  const int64_t masks = shares_mask ? 1 : teams.batches;
  Scratch scratch(nullptr);
  const Workspace space(*this, scratch);
  return {.operands = {reads(rows * depth), reads(cells * depth, 2),
                       reads(cells * teams.value_depth, 2),
                       reads(masks * teams.tokens.total * teams.keys, 2),
                       reads(teams.groups * teams.heads),
                       writes(apart ? teams.partial_floats() : rows * teams.value_depth)},
          .scratch_floats = scratch.floats(),
          .multiply_adds = times(rows, teams.keys, depth + teams.value_depth),
          .touched_bytes = times(teams.count(), (2 * teams.keys) + (4 * teams.rows()),
                                 depth + teams.value_depth)};
}

Fault MaskedAttention::run(const Task& task) const {
  Scratch scratch(task.scratch);
  const Workspace space(*this, scratch);
  if (apart) {
    const Rows all{task.data(output), Partial::floats(teams.value_depth)};
    Queries(*this, task, space, task.index / teams.parts(), teams.tokens[0])
        .attend_to(task.index % teams.parts(), all.from(task.index * teams.rows()));
    return {};
  }
  const int64_t pieces = teams.tokens.pieces();
  const int64_t team = task.index / pieces;
  // Later tokens tend to see more keys. With those first, the threads finish together.
  const Span own = teams.tokens[pieces - 1 - (task.index % pieces)];
  const Queries queries(*this, task, space, team, own);
  queries.attend_to(0, space.joined);
  for (int64_t part = 1; part < teams.parts(); ++part) {
    if (queries.attend_to(part, space.part)) {
      join(space.joined, space.part, own.size() * teams.heads, teams.value_depth);
    }
  }
  finish(teams, team, own, space.joined, task.data(sinks), task.data(output));
  return {};
}

Footprint JoinMaskedParts::footprint() const {
  return {{writes(teams.partial_floats()), reads(teams.groups * teams.heads),
           writes(teams.count() * teams.rows() * teams.value_depth)}};
}

Fault JoinMaskedParts::run(const Task& task) const {
  const Rows all{task.data(partials), Partial::floats(teams.value_depth)};
  for (int64_t team = task.index * teams.groups; team < (task.index + 1) * teams.groups; ++team) {
    const Rows own = all.from(team * teams.parts() * teams.rows());
    for (int64_t part = 1; part < teams.parts(); ++part) {
      join(own, own.from(part * teams.rows()), teams.rows(), teams.value_depth);
    }
    finish(teams, team, {0, teams.tokens.total}, own, task.data(sinks), task.data(output));
  }
  return {};
}

}  // namespace trivet::kernels

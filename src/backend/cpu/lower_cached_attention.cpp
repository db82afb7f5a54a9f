// The `cpu` backend's rules for a decoder's attention.
#include <algorithm>

#include "backend/cpu/rule.h"
#include "trivet/operators/language.h"

namespace trivet::cpu {
namespace {

static_assert(kernels::CacheShape::kPage == op::CachedAttention::kPage);

void lower_rotate(Emitter& emitter) {
  const Shape& x = emitter.operand(0).shape;
  emitter.emit(kernels::Rotate{.tokens = emitter.split(x[0], x[1] * x[2]),
                               .heads = x[1],
                               .depth = x[2],
                               .pairs = emitter.operand(1).shape[1],
                               .neighbours = emitter.op().as<op::Rotate>()->neighbours},
               {emitter.input(0), emitter.input(1), emitter.input(2), emitter.output_over({0})});
}

// Enough rows to outweigh widening each page, and few enough for their scores to stay in cache.
kernels::Split split_tokens(int64_t tokens, int64_t heads) {
  constexpr int64_t kRowsAtOnce = 16 * kernels::kTileRows;
  return {tokens, std::clamp<int64_t>(kRowsAtOnce / heads, 1, std::max<int64_t>(tokens, 1))};
}

void lower_cached_attention(Emitter& emitter) {
  using enum op::CachedAttention::Operand;
  const op::CachedAttention& attention = *emitter.op().as<op::CachedAttention>();
  const Shape& queries = emitter.operand(query).shape;
  const int64_t tokens = queries[0];
  const int64_t groups = emitter.operand(cache).shape[1];
  const kernels::Attending shape{.cache = {emitter.operand(cache).shape[0], groups, queries[2]},
                                 .heads = queries[1] / groups,
                                 .window = attention.window,
                                 .layout = emitter.target().panels(),
                                 .scale = attention.scale};
  const Location start = emitter.input(position);
  const Location result = emitter.output(0);
  const Location extended = emitter.output(1);
  emitter.emit(
      kernels::ExtendCache{shape.cache, emitter.split(groups, 4 * tokens * queries[2]), tokens},
      {emitter.input(key), emitter.input(value), emitter.input(cache), start, extended});

  if (tokens == 1 && emitter.threads() > 1) {
    const Location partials = emitter.temporary({shape.all_partial_floats()});
    emitter.emit(kernels::AttendToParts{shape, 2 * int64_t{emitter.threads()}},
                 {emitter.input(query), extended, start, partials});
    emitter.emit(kernels::JoinParts{shape}, {partials, start, result});
    return;
  }
  emitter.emit(kernels::CachedAttention{shape, split_tokens(tokens, shape.heads)},
               {emitter.input(query), extended, start, result});
}

void lower_masked_attention(Emitter& emitter) {
  using enum op::MaskedAttention::Operand;
  const op::MaskedAttention& attention = *emitter.op().as<op::MaskedAttention>();
  const Shape& queries = emitter.operand(query).shape;
  const Shape& values = emitter.operand(value).shape;
  const int64_t heads = queries[2] / values[2];
  const kernels::Teams teams{.batches = queries[0],
                             .groups = values[2],
                             .heads = heads,
                             .tokens = split_tokens(queries[1], heads),
                             .keys = emitter.has(mask) ? emitter.operand(mask).shape[2] : values[1],
                             .value_depth = values[3]};
  const bool apart = emitter.threads() > 1 && teams.parts() > 1 && teams.tokens.pieces() == 1 &&
                     teams.count() < 4 * emitter.threads();
  const Location result = emitter.output();
  const Location written = apart ? emitter.temporary({teams.partial_floats()}) : result;
  emitter.emit(kernels::MaskedAttention{.teams = teams,
                                        .depth = queries[3],
                                        .positions = values[1],
                                        .layout = emitter.target().panels(),
                                        .scale = attention.scale,
                                        .cap = attention.cap,
                                        .shares_mask = emitter.has(mask) &&
                                                       emitter.operand(mask).shape[0] == 1,
                                        .apart = apart},
               {emitter.input(query), emitter.input(key), emitter.input(value), emitter.input(mask),
                emitter.input(sinks), written});
  if (apart) {
    emitter.emit(kernels::JoinMaskedParts{teams}, {written, emitter.input(sinks), result});
  }
}

constexpr std::array kRules = {
    Rule{&op::Rotate::kind, lower_rotate},
    Rule{&op::CachedAttention::kind, lower_cached_attention},
    Rule{&op::MaskedAttention::kind, lower_masked_attention},
};

}  // namespace

std::span<const Rule> cached_attention_rules() {
  return kRules;
}

}  // namespace trivet::cpu

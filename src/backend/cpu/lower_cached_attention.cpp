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
                               .pairs = emitter.operand(1).shape[1]},
               {emitter.input(0), emitter.input(1), emitter.input(2), emitter.output_over({0})});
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
  // Enough to outweigh widening each page, and few enough for their scores to stay in cache.
  constexpr int64_t kRowsAtOnce = 16 * kernels::kTileRows;
  const int64_t piece =
      std::clamp<int64_t>(kRowsAtOnce / shape.heads, 1, std::max<int64_t>(tokens, 1));
  emitter.emit(kernels::CachedAttention{shape, {tokens, piece}},
               {emitter.input(query), extended, start, result});
}

constexpr std::array kRules = {
    Rule{&op::Rotate::kind, lower_rotate},
    Rule{&op::CachedAttention::kind, lower_cached_attention},
};

}  // namespace

std::span<const Rule> cached_attention_rules() {
  return kRules;
}

}  // namespace trivet::cpu

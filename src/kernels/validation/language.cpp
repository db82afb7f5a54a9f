// The checks of the kernels of language models.
#include "kernels/validation/checks.h"

namespace trivet::kernels::validation {
namespace {

// No weight takes more bytes, with its share of the scales, and no element of a row, rounded.
constexpr int64_t kMostBytes = 4;

bool is_matrix(const BlockFormat& format, int64_t depth, int64_t columns) {
  return are_flags(format.offsets, format.float_scales) && format.is_valid() &&
         fits_nonzero(depth, columns) &&
         fits(depth + BlockFormat::kMostDepth, columns + kStrip, kMostBytes);
}

bool are_sound(const BlockRows& shape) {
  return is_matrix(shape.format, shape.depths.total, shape.rows.total) && is_sound(shape.rows) &&
         covers(shape.depths, shape.depths.total, shape.format.depth);
}

bool is_cache(const CacheShape& cache) {
  return fits_nonzero(cache.groups, cache.depth) &&
         fits(cache.pages, cache.groups, cache.depth, 2 * CacheShape::kPage);
}

bool can_attend(const Attending& shape, int64_t tokens, const Abilities& abilities) {
  const CacheShape& cache = shape.cache;
  return is_cache(cache) && fits_nonzero(shape.heads) && fits(shape.window) &&
         fits(tokens, cache.groups, shape.heads, cache.depth + Attending::kPart) &&
         fits(shape.parts(), cache.groups, shape.heads, shape.partial_floats()) &&
         is_sound(shape.layout, abilities) && !shape.layout.bf16;
}

bool are_sound(const Teams& teams) {
  return is_sound(teams.tokens) && teams.tokens.piece <= teams.tokens.total &&
         fits_nonzero(teams.keys, teams.value_depth) &&
         fits_nonzero(teams.batches, teams.groups, teams.heads, teams.tokens.total,
                      teams.keys + kKeysInAPart, Partial::floats(teams.value_depth));
}

}  // namespace

bool check(const RoundRows& kernel, const Context& context) {
  return context.has(RoundRows::input, RoundRows::output) && are_sound(kernel.shape) &&
         !kernel.shape.format.holds_floats() && are_flags(kernel.normalizes, kernel.centred);
}

bool check(const BlockMatMul& kernel, const Context& context) {
  using enum BlockMatMul::Operand;
  const BlockRows& shape = kernel.shape;
  const auto can_multiply_rounded = [&] {
    return !shape.format.holds_floats() &&
           (shape.rows.piece == 1 || shape.depths.piece <= BlockProduct::kMostRuns * kRun);
  };
  const auto can_widen = [&] {
    return is_sound(kernel.layout, context.abilities) && kernel.layout.width % kStrip == 0 &&
           fits(shape.depths.piece, kernel.layout.width);
  };
  return context.has(input, weights, output) && are_flags(kernel.rounded, kernel.gated) &&
         (!kernel.gated || context.has(gate)) && are_sound(shape) &&
         covers(kernel.columns, kernel.columns.total, kStrip) &&
         is_matrix(shape.format, shape.depths.total, kernel.columns.total) &&
         fits(shape.rows.total, kernel.columns.total) &&
         fits_nonzero(shape.rows.piece, kernel.width, 2) && kernel.width % kStrip == 0 &&
         is_sound(kernel.activation) && (kernel.rounded ? can_multiply_rounded() : can_widen());
}

bool check(const BlockGather& kernel, const Context& context) {
  return context.has(BlockGather::weights, BlockGather::indices, BlockGather::output) &&
         is_matrix(kernel.format, kernel.depth, kernel.columns) && is_sound(kernel.results) &&
         fits(kernel.results.total, kernel.depth);
}

bool check(const Rotate& kernel, const Context& context) {
  return context.has(Rotate::input, Rotate::cosines, Rotate::sines, Rotate::output) &&
         is_sound(kernel.tokens) && fits_nonzero(kernel.tokens.total, kernel.heads, kernel.depth) &&
         is_within(kernel.pairs, 0, kernel.depth / 2) && are_flags(kernel.neighbours);
}

bool check(const ExtendCache& kernel, const Context& context) {
  using enum ExtendCache::Operand;
  return context.has(key, value, earlier, position, later) && is_cache(kernel.cache) &&
         covers(kernel.groups, kernel.cache.groups) &&
         fits(kernel.tokens, kernel.cache.groups, kernel.cache.depth);
}

bool check(const CachedAttention& kernel, const Context& context) {
  using enum CachedAttention::Operand;
  return context.has(query, cache, position, output) && is_sound(kernel.tokens) &&
         can_attend(kernel.shape, greater(kernel.tokens.total, kernel.tokens.piece),
                    context.abilities);
}

bool check(const AttendToParts& kernel, const Context& context) {
  using enum AttendToParts::Operand;
  return context.has(query, cache, position, partials) &&
         can_attend(kernel.shape, 1, context.abilities) && kernel.shares > 0 &&
         fits(kernel.shares, kernel.shape.cache.groups, kernel.shape.parts());
}

bool check(const JoinParts& kernel, const Context& context) {
  return context.has(JoinParts::partials, JoinParts::position, JoinParts::output) &&
         can_attend(kernel.shape, 1, context.abilities) &&
         context.keeps_apart(JoinParts::partials, JoinParts::output);
}

bool check(const MaskedAttention& kernel, const Context& context) {
  using enum MaskedAttention::Operand;
  const Teams& teams = kernel.teams;
  return context.has(query, key, value, output) && are_flags(kernel.shares_mask, kernel.apart) &&
         are_sound(teams) && fits_nonzero(kernel.depth, kernel.positions) &&
         kernel.positions >= teams.keys &&
         fits(teams.count(), teams.rows() + kernel.positions + kKeysInAPart,
              kernel.depth + teams.value_depth) &&
         (!kernel.apart || teams.tokens.pieces() == 1) &&
         is_sound(kernel.layout, context.abilities) && !kernel.layout.bf16;
}

bool check(const JoinMaskedParts& kernel, const Context& context) {
  return context.has(JoinMaskedParts::partials, JoinMaskedParts::output) &&
         are_sound(kernel.teams) &&
         context.keeps_apart(JoinMaskedParts::partials, JoinMaskedParts::output);
}

}  // namespace trivet::kernels::validation

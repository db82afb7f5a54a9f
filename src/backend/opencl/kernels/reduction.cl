// Reductions along an axis.
#include "rounding.cl"
#include "team.cl"

kernel void reduce(const struct Reduce p, OPERAND(x), OPERAND(y)) {
  local float shared[kLargestGroup];
  const Team team = join_team(p.lines);
  const int reduction = p.folding.reduction;
  float total = identity_of(reduction);
  FOR_SHARE(team, i, at) total = fold(reduction, total, AT(float, x)[at]);
  total = fold_team(team, shared, reduction, total);
  if (team.leads) {
    AT(float, y)[team.line] = reduction == kMean ? total / team.count : total;
  }
}

kernel void integer_reduce(const struct Reduce p, OPERAND(x), OPERAND(y)) {
  local long shared[kLargestGroup];
  const Team team = join_team(p.lines);
  const struct Folding folding = p.folding;
  long total = start_folding(folding);
  FOR_SHARE(team, i, at) {
    const long x = load_integer(AT(uchar, x), folding.type, at) - folding.zero_point;
    total = fold_integers(folding.reduction, total, x);
  }
  total = fold_team_integers(team, shared, folding.reduction, total);
  if (team.leads) {
    store_bits(finish_folding(folding, total, team.count), AT(uchar, y),
               size_of(folding.rounding.type), team.line);
  }
}

// The better an element, the greater. NaN is the best of all.
static int merit_of(const struct ArgExtreme* p, global const uchar* x, int at) {
  if (p->type != kF32) {
    const int value = load_integer(x, p->type, at);
    return p->largest ? value : ~value;
  }
  const float value = ((global const float*)x)[at];
  const int size = as_int(fabs(value));
  return isnan(value) ? INT_MAX : (as_int(value) < 0) == (p->largest != 0) ? -size : size;
}

// An element's merit and its index make one number.
kernel void arg_extreme(const struct ArgExtreme p, OPERAND(x), OPERAND(y)) {
  local long shared[kLargestGroup];
  const Team team = join_team(p.lines);
  const uint flip = p.last_of_equals ? 0 : UINT_MAX;
  long best = LONG_MIN;
  FOR_SHARE(team, i, at) best = max(best, merit_of(&p, AT(uchar, x), at) * (1L << 32) + (i ^ flip));
  best = fold_team_integers(team, shared, kMaximum, best);
  if (team.leads) {
    AT(long, y)[team.line] = (uint)best ^ flip;
  }
}

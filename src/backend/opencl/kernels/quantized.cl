// Into quantised data and out of it, and the operators on it that are neither layers nor pools.
#include "rounding.cl"
#include "team.cl"

kernel void quantize(const struct Conversion p, OPERAND(x), OPERAND(scales), OPERAND(zero_points),
                     OPERAND(y)) {
  const int i = get_global_id(0);
  if (i < p.size) {
    const int pair = i / p.run_length % p.pairs;
    struct Rounding levels = p.rounding;
    levels.zero_point = AT(int, zero_points)[pair];
    const int level = nearest_level(divide(AT(float, x)[i], AT(float, scales)[pair]), 0, levels);
    store_bits(level, AT(uchar, y), size_of(levels.type), i);
  }
}

kernel void dequantize(const struct Conversion p, OPERAND(x), OPERAND(scales), OPERAND(zero_points),
                       OPERAND(y)) {
  const int i = get_global_id(0);
  if (i < p.size) {
    const int pair = i / p.run_length % p.pairs;
    const float steps = load_integer(AT(uchar, x), p.rounding.type, i) - AT(int, zero_points)[pair];
    AT(float, y)[i] = steps * AT(float, scales)[pair];
  }
}

// Finds each line's scale and zero point, for `quantize`.
kernel void find_spacing(const struct DynamicQuantize p, OPERAND(x), OPERAND(scales),
                         OPERAND(zero_points)) {
  local float shared[kLargestGroup];
  const Team team = join_team(p.lines);
  float low = 0;
  float high = 0;
  FOR_SHARE(team, i, at) {
    low = fmin(low, AT(float, x)[at]);
    high = fmax(high, AT(float, x)[at]);
  }
  low = fold_team(team, shared, kMinimum, low);
  high = fold_team(team, shared, kMaximum, high);
  if (team.leads) {
    const float step = p.symmetric ? divide(fmax(-low, high), 127) : divide(high - low, 255);
    const float scale = step == 0 ? 1 : step;
    const struct Rounding bytes = {0, 0, 255, kU8};
    AT(float, scales)[team.line] = scale;
    AT(int, zero_points)
    [team.line] = p.symmetric ? 128 : nearest_level(divide(-low, scale), 0, bytes);
  }
}

static long term_of(struct Term term, global const uchar* x, int at) {
  return term.weight * (load_integer(x, term.type, at) - term.zero_point);
}

// An item takes four neighbours, so that it writes a whole word.
kernel void integer_binary(const struct IntegerBinary p, OPERAND(a), OPERAND(b), OPERAND(y)) {
  const Quad four = find_quad(&p.walk);
  if (four.count == 0) {
    return;
  }
  int4 levels = 0;
  for (int i = 0; i < 4; ++i) {
    const int4 at = four.at + min(i, four.count - 1) * four.step;
    long sum = term_of(p.a, AT(uchar, a), at.x);
    if (HAS(b)) {
      const long b = term_of(p.b, AT(uchar, b), at.y);
      sum = p.product ? sum * b : sum + b;
    }
    levels = (int4)(levels.yzw, requantize_one(sum, p.multiplier, p.rounding));
  }
  store_levels(levels, AT(uchar, y), p.rounding.type, four.position, four.count);
}

kernel void lookup(const struct Lookup p, OPERAND(x), OPERAND(table), OPERAND(y)) {
  const int i = get_global_id(0);
  if (i < p.size) {
    const int entry = load_integer(AT(uchar, x), p.type, i) - p.lowest;
    store_bits(load_bits(AT(uchar, table), p.entry_bytes, entry), AT(uchar, y), p.entry_bytes, i);
  }
}

kernel void integer_softmax(const struct IntegerSoftmax p, OPERAND(x), OPERAND(powers),
                            OPERAND(y)) {
  local long shared[kLargestGroup];
  const Team team = join_team(p.lines);
  global const uchar* x = AT(uchar, x);
  global const int* powers = AT(int, powers);
  long largest = LONG_MIN;
  FOR_SHARE(team, i, at) largest = max(largest, load_integer(x, p.type, at));
  largest = fold_team_integers(team, shared, kMaximum, largest);
  long total = 0;
  FOR_SHARE(team, i, at) total += powers[largest - load_integer(x, p.type, at)];
  const float multiplier = divide(p.multiplier, fold_team_integers(team, shared, kSum, total));
  FOR_SHARE(team, i, at) {
    const long power = powers[largest - load_integer(x, p.type, at)];
    store_bits(requantize_one(power, multiplier, p.rounding), AT(uchar, y),
               size_of(p.rounding.type), at);
  }
}

// A sample is two offsets in x, and then their weights.
kernel void integer_resize(const struct IntegerResize p, OPERAND(x), OPERAND(first_samples),
                           OPERAND(second_samples), OPERAND(y)) {
  const int i = get_global_id(0);
  if (i >= p.walk.size) {
    return;
  }
  const int4 at = locate(&p.walk, i);
  global const int* first = AT(int, first_samples) + 4 * at.y;
  global const int* second = AT(int, second_samples) + 4 * at.z;
  long sum = 0;
  for (int a = 0; a < 2; ++a) {
    for (int b = 0; b < 2; ++b) {
      const long x = load_integer(AT(uchar, x), p.folding.type, at.x + first[a] + second[b]);
      sum += (x - p.folding.zero_point) * first[2 + a] * second[2 + b];
    }
  }
  const struct Rounding levels = p.folding.rounding;
  store_bits(requantize_one(sum, p.folding.multiplier, levels), AT(uchar, y), size_of(levels.type),
             i);
}

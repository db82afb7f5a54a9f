// The rule of base/requantize.h, for devices that have no doubles and divide only roughly.

static int4 nearest_levels(float4 steps, struct Rounding levels) {
  const float4 count = isnan(steps) ? (float4)(0) : rint(steps);
  const float low = levels.low - levels.zero_point;
  const float high = levels.high - levels.zero_point;
  return convert_int4(fmin(fmax(count, low), high)) + levels.zero_point;
}

// For results of 8 or 16 bits. The wider round the exact product, which differs from the rounded
// one only where that is a tie.
static int4 requantize(float4 sums, float4 multipliers, struct Rounding levels) {
  float4 steps = sums * multipliers;
  if (levels.type == kI16 || levels.type == kU16) {
    const float4 error = fma(sums, multipliers, -steps);
    const int4 is_tie = fabs(steps - rint(steps)) == 0.5f;
    steps = (is_tie & (error != 0)) ? steps + copysign((float4)(0.5f), error) : steps;
  }
  return nearest_levels(steps, levels);
}

// For any result: the level that is nearest to `steps`, and to the `error` by which that was
// rounded.
static int nearest_level(float steps, float error, struct Rounding levels) {
  if (fabs(steps - rint(steps)) == 0.5f && error != 0) {
    steps += copysign(0.5f, error);
  }
  long count = isnan(steps) ? 0 : (long)rint(clamp(steps, -0x1p33f, 0x1p33f));
  count += fabs(steps) < 0x1p33f ? (long)rint(error) : 0;
  return min(max(count + levels.zero_point, (long)levels.low), (long)levels.high);
}

static int requantize_one(long sum, float multiplier, struct Rounding levels) {
  const float rounded = sum;
  const float steps = rounded * multiplier;
  const bool is_wide = levels.type != kU8 && levels.type != kI8;
  return nearest_level(steps, is_wide ? fma(rounded, multiplier, -steps) : 0, levels);
}

static ulong significand_of(float x) {
  return (as_uint(x) & 0x7fffff) | 0x800000;
}

// Correctly rounded, where OpenCL's own may be 2.5 units in the last place off.
static float divide(float a, float b) {
  if (!isnormal(a) || !isnormal(b)) {
    return a / b;
  }
  const ulong dividend = significand_of(a) << 30;
  const ulong quotient = dividend / significand_of(b);
  const bool has_rest = quotient * significand_of(b) != dividend;
  const int exponent = (int)(as_uint(fabs(a)) >> 23) - (int)(as_uint(fabs(b)) >> 23) - 30;
  const float size = ldexp((float)((uint)quotient | has_rest), exponent);
  return (a < 0) == (b < 0) ? size : -size;
}

// What a pool or a reduction gives, for so many integers that folded to `total`.
static int finish_folding(struct Folding folding, long total, long count) {
  if (folding.reduction == kMinimum || folding.reduction == kMaximum) {
    return total;
  }
  const float divisor = folding.reduction == kMean ? count : 1;
  return requantize_one(total, divide(folding.multiplier, divisor), folding.rounding);
}

static long start_folding(struct Folding folding) {
  return folding.reduction == kMinimum   ? folding.rounding.high
         : folding.reduction == kMaximum ? folding.rounding.low
                                         : 0;
}

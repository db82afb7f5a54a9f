// exp, log, erf, sin and what is built on them, on vectors: kernels/scalar_math.cpp's methods.
#if defined(TRIVET_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRIVET_MATH_INL_H
#undef TRIVET_MATH_INL_H
#else
#define TRIVET_MATH_INL_H
#endif

#include "kernels/polynomials.h"
#include "simd/highway/vectors-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {

template <size_t kSize>
HWY_INLINE Vector polynomial(const std::array<float, kSize>& coefficients, Vector x) {
  Vector sum = splat(coefficients[0]);
  TRIVET_UNROLLED
  for (size_t i = 1; i < kSize; ++i) {
    sum = hn::MulAdd(sum, x, splat(coefficients[i]));
  }
  return sum;
}

HWY_INLINE Vector power_of_two(Ints exponent) {
  return hn::BitCast(kFloats, hn::ShiftLeft<23>(exponent + hn::Set(kInts, 127)));
}

// exp(x) = 2^exponent * (1 + fraction)
struct Exponential {
  Ints exponent;
  Vector fraction;
};

HWY_INLINE Exponential split_exp(Vector x) {
  // Floats of this size are whole numbers, so the sum rounds, and its low bits are the exponent.
  const Vector shifter = splat(0x1.8p23F);
  const Vector shifted = hn::MulAdd(x, splat(kernels::kLog2E), shifter);
  const Vector n = shifted - shifter;
  const Vector r =
      hn::NegMulAdd(n, splat(kernels::kLn2Low), hn::NegMulAdd(n, splat(kernels::kLn2High), x));
  return {hn::BitCast(kInts, shifted) - hn::BitCast(kInts, shifter),
          hn::MulAdd(r * r, polynomial(kernels::kExpm1, r), r)};
}

HWY_INLINE Vector exp(Vector x) {
  const Exponential e =
      split_exp(clamp(x, splat(kernels::kExpLowest), splat(kernels::kExpHighest)));
  const Ints half = hn::ShiftRight<1>(e.exponent);  // 2^exponent alone may not be a float
  const Vector factor = power_of_two(half);
  return hn::MulAdd(e.fraction, factor, factor) * power_of_two(e.exponent - half);
}

// exp(x) = power * rest, in fewer steps, for x from -88 to 89. At those ends the power is 0 and
// infinite a little early.
struct Factored {
  Vector power;
  Vector rest;
};

HWY_INLINE Factored factor_exp(Vector x, float sign = 1) {
  const Vector shifter = splat(0x1.8p23F + 127);  // the sum's low bits are the biased exponent
  const Vector shifted = hn::MulAdd(x, splat(sign * kernels::kLog2E), shifter);
  const Vector r = hn::MulAdd(x, splat(sign * kernels::kLog2ERest),
                              hn::MulAdd(x, splat(sign * kernels::kLog2E), shifter - shifted));
  return {hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(kInts, shifted))),
          polynomial(kernels::kExp2, r)};
}

// For x that is not positive. What would be denormal is 0.
HWY_INLINE Vector bounded_exp(Vector x) {
  const Factored e = factor_exp(at_least(x, splat(-88)));
  return e.power * e.rest;
}

// For x up to 2 * kTanhSaturates.
HWY_INLINE Vector expm1(Vector x) {
  const Vector bound = splat(2 * kernels::kTanhSaturates);
  const Exponential e = split_exp(clamp(x, hn::Neg(bound), bound));
  const Vector factor = power_of_two(e.exponent);
  return hn::MulAdd(factor, e.fraction, factor - splat(1));
}

// For t from -1/2 to 1.
HWY_INLINE Vector log1p(Vector t) {
  const Vector s = t / (splat(2) + t);
  return s * polynomial(kernels::kLogRatio, s * s);
}

HWY_INLINE Vector log(Vector x) {
  const Ints bits = hn::BitCast(kInts, x);
  const Ints exponent = hn::ShiftRight<23>(bits - hn::BitCast(kInts, splat(kernels::kSqrtHalf)));
  const Vector mantissa = hn::BitCast(kFloats, bits - hn::ShiftLeft<23>(exponent));
  const Vector n = hn::ConvertTo(kFloats, exponent);
  const Vector low = hn::MulAdd(n, splat(kernels::kLn2Low), log1p(mantissa - splat(1)));
  const Vector finite = hn::MulAdd(n, splat(kernels::kLn2High), low);
  // The square root is right for the rest: NaN for what is negative or NaN, and infinity.
  const Vector special = hn::IfThenElse(x == splat(0), splat(-kernels::kInfinity), hn::Sqrt(x));
  return hn::IfThenElse(hn::And(x > splat(0), x < splat(kernels::kInfinity)), finite, special);
}

HWY_INLINE Vector erf(Vector x) {
  const Vector square = x * x;
  const Vector ratio =
      x * polynomial(kernels::kErfNumerator, square) / polynomial(kernels::kErfDenominator, square);
  return hn::IfThenElse(hn::Abs(x) >= splat(kernels::kErfSaturates), hn::CopySign(splat(1), x),
                        ratio);
}

HWY_INLINE Vector tanh(Vector x) {
  const Vector e = expm1(x + x);
  return e / (e + splat(2));
}

template <UnaryFunction kFunction>
HWY_INLINE Vector sine_or_cosine(Vector x) {
  const Vector phase = splat(kFunction == UnaryFunction::cos ? 0.5F : 0);  // in half turns
  const Vector n = hn::Round(hn::MulAdd(x, splat(1 / kernels::kPiParts[0]), phase));
  Vector r = x;
  for (const float part : kernels::kPiParts) {
    r = hn::NegMulAdd(n - phase, splat(part), r);
  }
  const Vector odd = hn::BitCast(kFloats, hn::ShiftLeft<31>(hn::ConvertTo(kInts, n)));
  const Vector result = hn::Xor(r * polynomial(kernels::kSine, r * r), odd);

  // Three parts of pi are too few for larger angles, which the scalar loop reduces exactly.
  const auto large = hn::Abs(x) > splat(0x1p16F);
  if (HWY_LIKELY(hn::AllFalse(kFloats, large))) {
    return result;
  }
  HWY_ALIGN float lanes[kLanes];
  hn::Store(x, kFloats, lanes);
  kernels::plain_micro_kernels().unary({kFunction}, {lanes}, {lanes}, {1, kLanes});
  return hn::IfThenElse(large, hn::Load(kFloats, lanes), result);
}

// numerator * sigmoid(x). Where the power is infinite early, the quotient is next to 0 already.
HWY_INLINE Vector times_sigmoid(Vector numerator, Vector x) {
  const Factored e = factor_exp(clamp(x, splat(-89), splat(87)), -1);
  return numerator / hn::MulAdd(e.rest, e.power, splat(1));
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
#endif

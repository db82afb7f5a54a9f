// Division and square roots, for which Hexagon has no instructions.
#include <bit>
#include <limits>
#include <type_traits>

#include "device/hexagon/builtins.h"

namespace {

template <class T>
struct Division {
  T quotient;
  T remainder;
};

// It takes a turn for each bit of the quotient, and kernels' quotients are mostly short.
template <class T>
Division<T> divide_by_shifting(T dividend, T divisor) {
  if (dividend < divisor) {
    return {0, dividend};
  }
  if (std::has_single_bit(divisor)) {
    return {dividend >> std::countr_zero(divisor), dividend & (divisor - 1)};
  }
  const int shift = std::countl_zero(divisor) - std::countl_zero(dividend);
  T quotient = 0;
  for (int bit = shift; bit >= 0; --bit) {
    const bool fits = dividend >= divisor << bit;
    dividend -= fits ? divisor << bit : 0;
    quotient = (2 * quotient) + (fits ? 1 : 0);
  }
  return {quotient, dividend};
}

Division<uint32_t> divide(uint32_t dividend, uint32_t divisor) {
  if (divisor == 0) {
    __builtin_trap();
  }
  return divide_by_shifting(dividend, divisor);
}

Division<uint64_t> divide(uint64_t dividend, uint64_t divisor) {
  if (divisor != 0 && (dividend | divisor) >> 32 != 0) {
    return divide_by_shifting(dividend, divisor);
  }
  const auto [quotient, remainder] =
      divide(static_cast<uint32_t>(dividend), static_cast<uint32_t>(divisor));
  return {quotient, remainder};
}

template <class T>
Division<T> divide_signed(T dividend, T divisor) {
  using Unsigned = std::make_unsigned_t<T>;
  const auto negated_if = [](bool negative, Unsigned x) { return negative ? 0 - x : x; };
  const auto [quotient, remainder] =
      divide(negated_if(dividend < 0, dividend), negated_if(divisor < 0, divisor));
  return {static_cast<T>(negated_if((dividend < 0) != (divisor < 0), quotient)),
          static_cast<T>(negated_if(dividend < 0, remainder))};
}

// A positive, finite float or double: mantissa * 2^(exponent - kFractionBits).
template <class Float, class Bits>
struct Number {
  static constexpr int kFractionBits = std::numeric_limits<Float>::digits - 1;
  static constexpr int kBias = std::numeric_limits<Float>::max_exponent - 1;
  static constexpr Bits kOne = Bits{1} << kFractionBits;

  Bits mantissa;  // from kOne up to twice that
  int exponent;

  explicit Number(Float x) {
    const auto bits = std::bit_cast<Bits>(x);
    const auto biased = static_cast<int>(bits >> kFractionBits);
    const int shift = biased > 0 ? 0 : std::countl_zero(bits) - std::countl_zero(kOne);
    mantissa = ((bits << shift) & (kOne - 1)) | kOne;
    exponent = (biased > 0 ? biased : 1 - shift) - kBias;
  }

  // The nearest to a mantissa that has one more bit, and a remainder below that if it is inexact.
  static Float nearest(Bits longer, bool inexact, int exponent) {
    if (exponent > kBias) {
      return std::numeric_limits<Float>::infinity();
    }
    for (; exponent < 1 - kBias; ++exponent) {
      inexact = inexact || (longer & 1) != 0;
      longer >>= 1;
    }
    const bool up = (longer & 1) != 0 && (inexact || (longer & 2) != 0);
    // The leading one, and any carry, add to the exponent.
    const Bits below = static_cast<Bits>(exponent + kBias - 1) << kFractionBits;
    return std::bit_cast<Float>(below + (longer >> 1) + (up ? 1 : 0));
  }
};

using Single = Number<float, uint32_t>;
using Double = Number<double, uint64_t>;

double divide_positive(Double dividend, Double divisor) {
  const int shift = dividend.mantissa < divisor.mantissa ? 1 : 0;
  uint64_t rest = dividend.mantissa << shift;
  uint64_t quotient = 0;
  for (int bit = 0; bit < Double::kFractionBits + 2; ++bit) {
    const bool fits = rest >= divisor.mantissa;
    rest = 2 * (fits ? rest - divisor.mantissa : rest);
    quotient = (2 * quotient) + (fits ? 1 : 0);
  }
  return Double::nearest(quotient, rest != 0, dividend.exponent - divisor.exponent - shift);
}

}  // namespace

uint32_t __hexagon_udivsi3(uint32_t dividend, uint32_t divisor) {
  return divide(dividend, divisor).quotient;
}

uint32_t __hexagon_umodsi3(uint32_t dividend, uint32_t divisor) {
  return divide(dividend, divisor).remainder;
}

int32_t __hexagon_divsi3(int32_t dividend, int32_t divisor) {
  return divide_signed(dividend, divisor).quotient;
}

int32_t __hexagon_modsi3(int32_t dividend, int32_t divisor) {
  return divide_signed(dividend, divisor).remainder;
}

uint64_t __hexagon_udivdi3(uint64_t dividend, uint64_t divisor) {
  return divide(dividend, divisor).quotient;
}

uint64_t __hexagon_umoddi3(uint64_t dividend, uint64_t divisor) {
  return divide(dividend, divisor).remainder;
}

int64_t __hexagon_divdi3(int64_t dividend, int64_t divisor) {
  return divide_signed(dividend, divisor).quotient;
}

int64_t __hexagon_moddi3(int64_t dividend, int64_t divisor) {
  return divide_signed(dividend, divisor).remainder;
}

double __hexagon_divdf3(double dividend, double divisor) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const double a = __builtin_fabs(dividend);
  const double b = __builtin_fabs(divisor);
  if (a != a || b != b || (a == b && (a == 0 || a == kInfinity))) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  double size = 0;
  if (a == kInfinity || b == 0) {
    size = kInfinity;
  } else if (a != 0 && b != kInfinity) {
    size = divide_positive(Double(a), Double(b));
  }
  return __builtin_signbit(dividend) != __builtin_signbit(divisor) ? -size : size;
}

float __hexagon_sqrtf(float x) {
  if (x < 0) {
    return std::numeric_limits<float>::quiet_NaN();
  }
  if (x == 0 || !__builtin_isfinite(x)) {
    return x;
  }
  const Single number(x);
  const uint64_t square = uint64_t{number.mantissa}
                          << (Single::kFractionBits + 2 + (number.exponent & 1));
  uint32_t root = 0;
  for (uint32_t bit = 2 * Single::kOne; bit != 0; bit >>= 1) {
    root |= uint64_t{root | bit} * (root | bit) <= square ? bit : 0;
  }
  return Single::nearest(root, uint64_t{root} * root != square, number.exponent >> 1);
}

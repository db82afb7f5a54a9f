// The constants behind exp, log, erf and sin in float32, shared by the plain and the vector loops.
// Coefficients run from the highest power down.
#pragma once

#include <array>

namespace trivet::kernels {

inline constexpr float kLog2E = 1.44269504F;
inline constexpr float kLog2ERest = 1.92596299e-8F;
// ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
inline constexpr float kLn2High = 0.693359375F;
inline constexpr float kLn2Low = -2.12194440e-4F;
inline constexpr float kSqrtHalf = 0.707106781F;

// Beyond these, exp is 0 or infinity, and tanh and erf are ±1.
inline constexpr float kExpLowest = -104;
inline constexpr float kExpHighest = 89;
inline constexpr float kTanhSaturates = 10;
inline constexpr float kErfSaturates = 3.9F;

// exp(r) - 1 = r + r^2 P(r) for |r| <= ln(2) / 2: a least-squares fit, within 3e-8 relative.
inline constexpr std::array kExpm1 = {1.39336578e-3F, 8.36318609e-3F, 4.16664648e-2F,
                                      1.66665769e-1F, 0.5F};

// 2^r = P(r) for |r| <= 1/2: a minimax fit, within 1e-7 relative.
inline constexpr std::array kExp2 = {1.32647273e-3F, 9.67151299e-3F, 5.55073358e-2F,
                                     2.40222424e-1F, 6.93147004e-1F, 1.F};

// log((1 + s) / (1 - s)) = s P(s^2) for |s| <= 1/3: the series of 2 atanh(s).
inline constexpr std::array kLogRatio = {2.F / 13, 2.F / 11, 2.F / 9, 2.F / 7,
                                         2.F / 5,  2.F / 3,  2.F};

// erf(x) = x P(x^2) / Q(x^2) for |x| <= kErfSaturates: a minimax fit, within 5e-8 relative.
inline constexpr std::array kErfNumerator = {2.01484856e-8F, -1.96320528e-6F, 1.40596258e-4F,
                                             3.63214435e-3F, 5.03444648e-2F,  1.98178746e-1F,
                                             1.12837911F};
inline constexpr std::array kErfDenominator = {9.40548728e-4F, 1.42075735e-2F, 1.14279447e-1F,
                                               5.08963087e-1F, 1.F};

// sin(r) = r P(r^2) for |r| <= pi / 2: Taylor's series.
inline constexpr std::array kSine = {1.F / 6227020800, -1.F / 39916800, 1.F / 362880, -1.F / 5040,
                                     1.F / 120,        -1.F / 6,        1.F};

// Their sum is pi to 72 bits.
inline constexpr std::array kPiParts = {3.14159274F, -8.74227766e-08F, -3.43024902e-15F};

// GELU's tanh form is x * sigmoid(x P(x^2)).
inline constexpr std::array kGeluTanh = {1.59576912F * 0.044715F, 1.59576912F};

}  // namespace trivet::kernels

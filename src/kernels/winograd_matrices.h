// The one-dimensional transforms of Winograd's F(2, 3) and F(4, 3). A tile takes each along both of
// its axes: outputs = output * ((filter * weights) x (input * inputs)), elementwise in the middle.
#pragma once

#include <array>
#include <cstdint>

namespace trivet::kernels {

// F(4, 3) interpolates at 0, infinity, and plus and minus these two. Their powers are exact in
// float32, and stay nearer to 1 than those of the usual 1 and 2, which keeps the error smaller.
inline constexpr float kNearPoint = 0.625F;
inline constexpr float kFarPoint = 1.5F;

struct WinogradMatrices {
  using Matrix = std::array<std::array<float, 6>, 6>;
  Matrix filter;  // m + 2 by 3
  Matrix input;   // m + 2 by m + 2
  Matrix output;  // m by m + 2
};

constexpr WinogradMatrices winograd_matrices(int64_t tile) {
  if (tile == 2) {
    return {.filter = {{{-1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}}},
            .input = {{{-1, 0, 1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, -1, 0, 1}}},
            .output = {{{1, 1, 1, 0}, {0, 1, -1, 1}}}};
  }
  const float a = kNearPoint;
  const float b = kFarPoint;
  const float aa = a * a;
  const float bb = b * b;
  // Each is the product of a point's distances from the others.
  const float near = 2 * aa * (aa - bb);
  const float far = 2 * bb * (bb - aa);
  return {.filter = {{{1 / (aa * bb), 0, 0},
                      {1 / near, a / near, aa / near},
                      {1 / near, -a / near, aa / near},
                      {1 / far, b / far, bb / far},
                      {1 / far, -b / far, bb / far},
                      {0, 0, 1}}},
          .input = {{{aa * bb, 0, -(aa + bb), 0, 1, 0},
                     {0, -a * bb, -bb, a, 1, 0},
                     {0, a * bb, -bb, -a, 1, 0},
                     {0, -b * aa, -aa, b, 1, 0},
                     {0, b * aa, -aa, -b, 1, 0},
                     {0, aa * bb, 0, -(aa + bb), 0, 1}}},
          .output = {{{1, 1, 1, 1, 1, 0},
                      {0, a, -a, b, -b, 0},
                      {0, aa, aa, bb, bb, 0},
                      {0, a * aa, -a * aa, b * bb, -b * bb, 1}}}};
}

// F(4, 3) in integers, at 0, infinity, and plus and minus 1 and 2. Transformed bytes and weights
// fit 16 bits, and a tile comes out as 576 times its sums, modulo 2^32. That is 9 * 64, and 9 has
// an inverse, so a sum is exact if 26 bits hold it.
struct IntegerWinogradMatrices {
  using Matrix = std::array<std::array<int32_t, 6>, 6>;
  static constexpr Matrix kFilter = {
      {{6, 0, 0}, {-1, -1, -1}, {-1, 1, -1}, {1, 2, 4}, {1, -2, 4}, {0, 0, 6}}};
  static constexpr Matrix kInput = {{{4, 0, -5, 0, 1, 0},
                                     {0, -4, -4, 1, 1, 0},
                                     {0, 4, -4, -1, 1, 0},
                                     {0, -2, -1, 2, 1, 0},
                                     {0, 2, -1, -2, 1, 0},
                                     {0, 4, 0, -5, 0, 1}}};
  static constexpr Matrix kOutput = {
      {{1, 4, 4, 1, 1, 0}, {0, 4, -4, 2, -2, 0}, {0, 4, 4, 4, 4, 0}, {0, 4, -4, 8, -8, 4}}};

  static constexpr int32_t kInverseOfNine = 0x38e38e39;
  static constexpr int kShift = 6;
  static constexpr int64_t kLargestSum = (int64_t{1} << (31 - kShift)) - 1;
};

}  // namespace trivet::kernels

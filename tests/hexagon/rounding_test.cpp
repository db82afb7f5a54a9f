// The integer vectors' rounding against the rule, in the scalar unit's floats.
#include "simd/hexagon/rounding.h"

#include <limits>

#include "hexagon/harness.h"

namespace trivet::testing {
namespace {

struct Case {
  int32_t sum = 0;
  float multiplier = 0;
};

// The widest that vectors take, on either side of 0, and some usual ones.
constexpr std::array<Levels, 4> kLevels = {
    {{0, 0, 255}, {255, 0, 255}, {-3, -128, 127}, {-128, -128, 40}}};

// Gives each lane a case of its own, from `make(index)`.
template <class Make>
void compare(int count, const Make& make) {
  for (int first = 0; first < count; first += hvx::kLanes) {
    std::array<int32_t, hvx::kLanes> sums;
    std::array<float, hvx::kLanes> multipliers;
    for (int lane = 0; lane < hvx::kLanes; ++lane) {
      const Case made = make(lesser(first + lane, count - 1));
      sums[lane] = made.sum;
      multipliers[lane] = made.multiplier;
    }
    const Levels levels = kLevels[first / hvx::kLanes % kLevels.size()];
    std::array<std::byte, hvx::kLanes> bytes;
    const hvx::Delivery<1> deliver({bytes.data(), 0, multipliers.data(), levels}, hvx::kLanes);
    deliver(0, {hvx::load(sums.data())});
    for (int lane = 0; lane < hvx::kLanes; ++lane) {
      const int32_t level = requantize(sums[lane], multipliers[lane], levels);
      if (bytes[lane] != static_cast<std::byte>(level)) {
        expect(false, {sums[lane], std::bit_cast<uint32_t>(multipliers[lane]), levels.zero_point});
      }
    }
  }
}

int32_t any_sum(Random& random) {
  const int shift = random.below(32);
  return static_cast<int32_t>(random.bits()) >> shift;
}

// So many floats further from 0.
float nudged(float x, int places) {
  return std::bit_cast<float>(std::bit_cast<int32_t>(x) + places);
}

// A tie of any size and sign that a byte can tell.
float any_tie(Random& random) {
  const int shift = random.below(9);
  return static_cast<float>((random.below(512) - 256) >> shift) + 0.5F;
}

void takes_any_bits() {
  Random random(1);
  compare(100'000, [&](int) {
    return Case{any_sum(random), std::bit_cast<float>(static_cast<uint32_t>(random.bits()))};
  });
}

void takes_the_extremes() {
  using Float = std::numeric_limits<float>;
  static constexpr std::array kMultipliers = {0.0F,
                                              1.0F,
                                              0.5F,
                                              0.75F,
                                              0x1p-24F,
                                              0x1p-31F,
                                              3e-8F,
                                              0x1p-32F,
                                              Float::max(),
                                              Float::min(),
                                              Float::denorm_min(),
                                              Float::infinity(),
                                              Float::quiet_NaN()};
  for (const float multiplier : kMultipliers) {
    // Each power of 2 and its neighbours, with every pair of signs.
    compare(32 * 8 * 4, [&](int i) {
      const uint32_t size = (1U << (i % 32)) + (i / 32 % 8) - 4;
      return Case{static_cast<int32_t>((i & 256) != 0 ? 0 - size : size),
                  (i & 512) != 0 ? -multiplier : multiplier};
    });
  }
}

void rounds_the_product_near_ties() {
  Random random(2);
  compare(500'000, [&](int) {
    const int32_t sum = any_sum(random) | 1;
    const float multiplier = any_tie(random) / static_cast<float>(sum);
    return Case{sum, nudged(multiplier, random.below(5) - 2)};
  });
}

// With few bits in its factors, a product can lie exactly between a tie and the next float.
void rounds_products_that_are_ties_themselves() {
  Random random(3);
  compare(200'000, [&](int) {
    const int32_t sum = 1 + random.below(16);
    const float multiplier = any_tie(random) / static_cast<float>(sum);
    return Case{sum, nudged(multiplier, random.below(3) - 1)};
  });
}

void rounds_the_sum_near_ties() {
  Random random(4);
  compare(200'000, [&](int) {
    const int shift = 17 + random.below(8);
    const uint32_t tie = ((2 * random.below(256)) + 1U) << (shift - 1);
    const int32_t distance = (random.below(17) - 8) * (1 << random.below(6));
    return Case{static_cast<int32_t>(tie + distance), 1 / static_cast<float>(1 << shift)};
  });
}

constexpr auto kTests = std::to_array<Test>({
    {"Rounding.TakesAnyBits", takes_any_bits},
    {"Rounding.TakesTheExtremes", takes_the_extremes},
    {"Rounding.RoundsTheProductNearTies", rounds_the_product_near_ties},
    {"Rounding.RoundsProductsThatAreTiesThemselves", rounds_products_that_are_ties_themselves},
    {"Rounding.RoundsTheSumNearTies", rounds_the_sum_near_ties},
});

}  // namespace

std::span<const Test> rounding_tests() {
  return kTests;
}

}  // namespace trivet::testing

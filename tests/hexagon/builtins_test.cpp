// Division, roots and copies, against their definitions and the compiler's own arithmetic.
#include "device/hexagon/builtins.h"

#include <bit>
#include <limits>
#include <type_traits>

#include "hexagon/harness.h"

namespace trivet::testing {
namespace {

template <class T>
void check_division(T dividend, T divisor) {
  if (divisor == 0 || (dividend == std::numeric_limits<T>::min() && divisor == T(-1))) {
    return;
  }
  using Unsigned = std::make_unsigned_t<T>;
  const auto size = [](T x) { return x < 0 ? 0 - static_cast<Unsigned>(x) : x; };
  // Were it seen to be the same divisor, the remainder would be worked out from the quotient.
  const volatile T unseen = divisor;
  const T quotient = dividend / divisor;
  const T remainder = dividend % unseen;
  T product = 0;
  expect(!__builtin_mul_overflow(quotient, divisor, &product) && size(product) <= size(dividend) &&
             dividend - product == remainder && size(remainder) < size(divisor) &&
             (remainder == 0 || (remainder < 0) == (dividend < 0)),
         {static_cast<int64_t>(dividend), static_cast<int64_t>(divisor), sizeof(T)});
}

void divides_integers() {
  const auto check = [](uint64_t dividend, uint64_t divisor) {
    check_division<int32_t>(dividend, divisor);
    check_division<uint32_t>(dividend, divisor);
    check_division<int64_t>(dividend, divisor);
    check_division<uint64_t>(dividend, divisor);
  };
  const auto near_a_power = [](int i) { return (uint64_t{1} << (i / 3)) + (i % 3) - 1; };
  for (int i = 0; i < 3 * 64; ++i) {
    for (int j = 0; j < 3 * 64; ++j) {
      check(near_a_power(i), near_a_power(j));
    }
  }
  Random random;
  for (int trial = 0; trial < 50'000; ++trial) {
    const int64_t dividend = random.of_any_length();
    check(dividend, random.of_any_length());
  }
}

bool same(double a, double b) {
  return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b) || (a != a && b != b);
}

struct Quotient {
  double dividend;
  double divisor;
  double result = dividend / divisor;
};

void divides_doubles() {
  using Double = std::numeric_limits<double>;
  static constexpr auto kKnown = std::to_array<Quotient>({
      {1, 3},
      {-2, 3},
      {0.1, -0.7},
      {1e300, 7e-5},
      {1e-300, 3e15},
      {-0.0, 5},
      {Double::max(), Double::max()},
      {Double::denorm_min(), 2},
      {3 * Double::denorm_min(), 2},
      {Double::denorm_min(), 1.5},
      {Double::denorm_min(), Double::max()},
      {Double::min(), 7 * Double::denorm_min()},
      {-1, Double::infinity()},
      {Double::max(), 0.5, Double::infinity()},
      {1, -0.0, -Double::infinity()},
      {Double::infinity(), 0, Double::infinity()},
      {0, 0, Double::quiet_NaN()},
      {Double::infinity(), -Double::infinity(), Double::quiet_NaN()},
      {Double::quiet_NaN(), 1, Double::quiet_NaN()},
  });
  for (const Quotient& known : kKnown) {
    expect(same(__hexagon_divdf3(known.dividend, known.divisor), known.result),
           {&known - kKnown.data()});
  }
}

float any_float(Random& random) {
  return std::bit_cast<float>(static_cast<uint32_t>(random.bits()));
}

// Means and softmax need the processor's own sequence to round correctly too. A double has so many
// more bits that rounding twice does no harm.
void divides_floats() {
  Random random;
  for (int trial = 0; trial < 50'000; ++trial) {
    const float dividend = any_float(random);
    const float divisor = any_float(random);
    expect(same(dividend / divisor, static_cast<float>(__hexagon_divdf3(dividend, divisor))),
           {std::bit_cast<uint32_t>(dividend), std::bit_cast<uint32_t>(divisor)});
  }
}

void takes_square_roots() {
  using Float = std::numeric_limits<float>;
  expect(same(__hexagon_sqrtf(-0.0F), -0.0F) && same(__hexagon_sqrtf(-1), Float::quiet_NaN()));
  expect(same(__hexagon_sqrtf(Float::infinity()), Float::infinity()));
  Random random;
  for (int trial = 0; trial < 20'000; ++trial) {
    const float x = std::bit_cast<float>(1 + random.below(0x7f7fffff));
    const float root = __hexagon_sqrtf(x);
    const auto square_halfway = [&](int towards) {
      const double halfway =
          (double{root} + std::bit_cast<float>(std::bit_cast<int32_t>(root) + towards)) * 0.5;
      return halfway * halfway;
    };
    expect(square_halfway(-1) < x && x < square_halfway(1), {std::bit_cast<uint32_t>(x)});
  }
}

void copies_and_fills() {
  constexpr int kRoom = 800;
  Memory expected;
  Memory actual;
  Random random;
  for (int bytes = 0; bytes < 520; ++bytes) {
    expected.reset(bytes, Placement::before_guard);
    actual.reset(bytes, Placement::before_guard);
    auto* model = expected.take<uint8_t>(kRoom);
    auto* room = actual.take<uint8_t>(kRoom);
    const uint8_t* source = actual.take<uint8_t>(bytes);
    expected.take<uint8_t>(bytes);
    const int unit = 1 << random.below(4);
    const auto any_place = [&] { return random.below(kRoom - bytes) & -unit; };

    const int copied = any_place();
    const int moved = any_place();
    const int filled = any_place();
    memcpy(room + copied, source, bytes);
    expect(memcmp(room + copied, source, bytes) == 0, {bytes});
    memmove(room + moved, room + copied, bytes);
    memset(room + filled, 0xc5, bytes / 2);
    memset(actual.take<uint8_t>(bytes), 0, bytes);
    const auto write = [](uint8_t* to, int count, const auto& byte) {
      for (int i = 0; i < count; ++i) {
        to[i] = byte(i);
      }
    };
    write(model + copied, bytes, [&](int i) { return source[i]; });
    write(model + moved, bytes, [&](int i) { return source[i]; });
    write(model + filled, bytes / 2, [](int) { return 0xc5; });
    write(expected.take<uint8_t>(bytes), bytes, [](int) { return 0; });
    expect(actual.same_as(expected), {bytes, copied, moved});
  }
  expect(memcmp("ab\x80", "ab\x7f", 3) > 0 && memcmp("ab", "ba", 2) < 0);
}

constexpr auto kTests = std::to_array<Test>({
    {"Builtins.DivideIntegers", divides_integers},
    {"Builtins.DivideDoubles", divides_doubles},
    {"Builtins.DivideFloats", divides_floats},
    {"Builtins.TakeSquareRoots", takes_square_roots},
    {"Builtins.CopyAndFill", copies_and_fills},
});

}  // namespace

std::span<const Test> builtin_tests() {
  return kTests;
}

}  // namespace trivet::testing

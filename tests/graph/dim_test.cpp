#include "trivet/dim.h"

#include <limits>
#include <random>

#include "graph/formula.h"
#include "support/expect.h"

namespace trivet::test {
namespace {

class DimAlgebra : public testing::Test {
 public:
  Dim a = Dim::symbol("a");
  Dim b = Dim::symbol("b");
};

TEST_F(DimAlgebra, EqualPolynomialsAreEqual) {
  EXPECT_EQ((a + b) * (a - b), (a * a) - (b * b));
  EXPECT_EQ(a + 3 - a, 3);
  EXPECT_EQ(a * b * 12 / (b * 4), a * 3);
  EXPECT_EQ(((a * 2) + 3) / 2, a + 1);
  EXPECT_EQ(max(a, b), max(b, a));
  EXPECT_EQ(min(a, a + b), a);
  EXPECT_NE(a / 2 * 2, a);
}

TEST_F(DimAlgebra, DiffersOnlyWhereThatIsProvable) {
  EXPECT_TRUE(differ(a, -1));
  EXPECT_TRUE(differ(a + 1, a));
  EXPECT_FALSE(differ(a, b));
  EXPECT_FALSE(differ(a * 2, a));
  EXPECT_FALSE(differ(Dim::unknown(), 1));
}

TEST_F(DimAlgebra, UnknownEqualsNothingAndSpreads) {
  EXPECT_NE(Dim::unknown(), Dim::unknown());
  EXPECT_TRUE((a + Dim::unknown()).is_unknown());
  EXPECT_TRUE(min(Dim::unknown(), 3).is_unknown());
}

TEST_F(DimAlgebra, LongFormulasBecomeUnknown) {
  Dim size = a;
  for (int i = 0; i < 1000; ++i) {
    size = (size + b) / 3;
  }
  EXPECT_TRUE(size.is_unknown());
}

TEST_F(DimAlgebra, RefusesOverflowZeroDivisorsAndValuesOfSymbols) {
  const Dim largest = std::numeric_limits<int64_t>::max();
  EXPECT_TRUE(fails([&] { largest + 1; }, ErrorCode::limit, "overflows"));
  EXPECT_TRUE(fails([&] { largest * 2; }, ErrorCode::limit, "overflows"));
  EXPECT_TRUE(fails([&] { a / 0; }, ErrorCode::bad_argument, "divided by zero"));
  EXPECT_TRUE(fails([&] { a.value(); }, ErrorCode::bad_argument, "the size a is not known"));
}

TEST_F(DimAlgebra, TakesSizesForItsSymbols) {
  const Dim size =
      (max((a + 1) / 2, b) * a) + min(a, 3) + broadcast_size(broadcast_size(a, b), b * b);
  EXPECT_EQ(substitute(size, {{"a", 7}, {"b", 1}}), (4 * 7) + 3 + 7);
  EXPECT_EQ(substitute((a / 2) * b, {{"a", 9}}), b * 4);
  EXPECT_TRUE(substitute(Dim::unknown(), {}).is_unknown());
}

TEST_F(DimAlgebra, PrintsReadably) {
  EXPECT_EQ(to_string(Dims{a, 3, (a * 2) - 1, Dim::unknown()}), "[a, 3, 2*a - 1, ?]");
  EXPECT_EQ(to_string(ValueType{.dtype = DataType::u8, .sequence = true}),
            "sequence of uint8[...]");
}

// A formula, and its value worked out on numbers alone.
struct Twin {
  Dim formula;
  int64_t number = 0;
};

Twin random_twin(std::mt19937& engine, const Symbols& symbols, int depth) {
  if (depth == 0) {
    const auto leaf = static_cast<int64_t>(engine() % 16);
    const std::string name(1, static_cast<char>('a' + (leaf % 3)));
    return leaf < 9 ? Twin{Dim::symbol(name), symbols.at(name)} : Twin{leaf - 11, leaf - 11};
  }
  const auto [f, x] = random_twin(engine, symbols, depth - 1);
  const auto [g, y] = random_twin(engine, symbols, static_cast<int>(engine() % depth));
  switch (engine() % 6) {
    case 0:
      return {f + g, x + y};
    case 1:
      return {f - g, x - y};
    case 2:
      return {f * g, x * y};
    case 3:
      return {min(f, g), std::min(x, y)};
    case 4:
      return {max(f, g), std::max(x, y)};
    default:
      return y == 0 ? Twin{f, x}
                    : Twin{f / g, static_cast<int64_t>(std::floor(static_cast<Number>(x) / y))};
  }
}

TEST(BroadcastSize, IsOneFormulaForOneSetOfSizes) {
  const Dim n = Dim::symbol("n");
  const Dim m = Dim::symbol("m");
  EXPECT_EQ(to_string(broadcast_size(n, m)), "broadcast(m, n)");
  EXPECT_EQ(broadcast_size(n, broadcast_size(m, n)), broadcast_size(n, m));
  EXPECT_EQ(broadcast_size(1, n), n);
  EXPECT_EQ(broadcast_size(n, 0), 0);
  EXPECT_EQ(broadcast_size(min(n, 512), n), n);
}

TEST_F(DimAlgebra, AgreesWithArithmeticOnNumbers) {
  std::mt19937 engine(1);
  int compared = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    const Symbols symbols = {{"a", engine() % 8}, {"b", engine() % 8}, {"c", engine() % 8}};
    const Twin first = random_twin(engine, symbols, 1 + (trial % 3));
    const Twin second = random_twin(engine, symbols, trial % 2);
    SCOPED_TRACE(to_string(Dims{first.formula, second.formula}));
    if (const std::optional<int64_t> value = value_of(first.formula, symbols)) {
      ASSERT_EQ(*value, first.number);
      ++compared;
    }
    ASSERT_TRUE(!first.formula.is_provably_nonnegative() || first.number >= 0);
    ASSERT_TRUE(first.formula != second.formula || first.number == second.number);
    ASSERT_TRUE(!differ(first.formula, second.formula) || first.number != second.number);
  }
  EXPECT_GT(compared, 4500);
}

}  // namespace
}  // namespace trivet::test

#include "trivet/dim.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <span>

#include "base/checked.h"

namespace trivet {
namespace {

// How an atom's value follows from others. Its text says the same, so this takes no part in
// comparisons.
struct Derivation {
  Dim (*combine)(const Dim&, const Dim&) = nullptr;
  std::shared_ptr<const Dims> operands;

  std::strong_ordering operator<=>(const Derivation& /*other*/) const {
    return std::strong_ordering::equal;
  }
  bool operator==(const Derivation& /*other*/) const { return true; }
};

// A factor that the algebra cannot open: a symbol, or a quotient, extreme or broadcast.
struct Atom {
  std::string text;
  bool symbol = false;
  bool anonymous = false;
  bool nonnegative = true;
  std::set<std::string> parts;  // of a broadcast: the sizes that meet in it
  std::string uncapped;         // of the minimum of a size and a number above 1: that size
  Derivation derivation;        // unless it is a symbol

  auto operator<=>(const Atom&) const = default;
};

using Monomial = std::vector<Atom>;              // sorted; empty for the constant term
using Polynomial = std::map<Monomial, int64_t>;  // no coefficient is zero

// Longer formulas prove nothing that passes need, and would make deep graphs quadratic.
constexpr size_t kLongestFormula = 400;

}  // namespace

struct Dim::Formula {
  Polynomial terms;  // none for the unknown Dim

  static Polynomial of(const Dim& dim) {
    if (dim.formula_ != nullptr) {
      return dim.formula_->terms;
    }
    return dim.value_ == 0 ? Polynomial{} : Polynomial{{{}, dim.value_}};
  }

  static Dim make(Polynomial terms) {
    std::erase_if(terms, [](const auto& term) { return term.second == 0; });
    if (terms.empty()) {
      return 0;
    }
    if (terms.size() == 1 && terms.begin()->first.empty()) {
      return terms.begin()->second;
    }
    size_t length = 0;
    for (const auto& [monomial, coefficient] : terms) {
      for (const Atom& atom : monomial) {
        length += atom.text.size() + 1;
      }
    }
    if (length > kLongestFormula) {
      return unknown();
    }
    Dim dim;
    dim.formula_ = std::make_shared<const Formula>(Formula{std::move(terms)});
    return dim;
  }

  // An atom that `combine` makes of the operands, from left to right.
  static Dim opaque(Atom atom, Dim (*combine)(const Dim&, const Dim&), Dims operands) {
    atom.anonymous = std::ranges::any_of(operands, &Dim::is_anonymous);
    atom.derivation = {combine, std::make_shared<const Dims>(std::move(operands))};
    return make({{{std::move(atom)}, 1}});
  }

  // Null unless the size is one atom and nothing else.
  static const Atom* sole_atom(const Dim& dim) {
    if (dim.is_known() || dim.formula_->terms.size() != 1) {
      return nullptr;
    }
    const auto& [monomial, coefficient] = *dim.formula_->terms.begin();
    return coefficient == 1 && monomial.size() == 1 ? monomial.data() : nullptr;
  }

  // Adds to a coefficient. Formulas meet sentinels such as the largest int64, so an overflow here
  // is no error: it only means that nothing is known.
  static bool accumulate(int64_t& coefficient, int64_t a, int64_t b) {
    int64_t product = 0;
    return !__builtin_mul_overflow(a, b, &product) &&
           !__builtin_add_overflow(coefficient, product, &coefficient);
  }

  // a + sign * b
  static Dim sum(const Dim& a, int64_t sign, const Dim& b) {
    if (a.is_unknown() || b.is_unknown()) {
      return unknown();
    }
    Polynomial terms = of(a);
    for (const auto& [monomial, coefficient] : of(b)) {
      if (!accumulate(terms[monomial], sign, coefficient)) {
        return unknown();
      }
    }
    return make(std::move(terms));
  }

  // The terms of `dividend` that a single term divides exactly, divided, and the others.
  static std::pair<Dim, Dim> divide(const Dim& dividend, const Monomial& divisor, int64_t factor) {
    Polynomial quotient;
    Polynomial rest;
    for (const auto& [monomial, coefficient] : of(dividend)) {
      if (coefficient % factor == 0 && std::ranges::includes(monomial, divisor)) {
        Monomial left;
        std::ranges::set_difference(monomial, divisor, std::back_inserter(left));
        quotient[left] = coefficient / factor;
      } else {
        rest[monomial] = coefficient;
      }
    }
    return {make(std::move(quotient)), make(std::move(rest))};
  }

  static Dim extreme(const Dim& a, const Dim& b, bool largest) {
    if (a.is_unknown() || b.is_unknown()) {
      return unknown();
    }
    if ((a - b).is_provably_nonnegative()) {
      return largest ? a : b;
    }
    if ((b - a).is_provably_nonnegative()) {
      return largest ? b : a;
    }
    const int nonnegative = int{a.is_provably_nonnegative()} + int{b.is_provably_nonnegative()};
    const auto [first, second] = std::minmax({to_string(a), to_string(b)});
    Atom atom{.text = fmt::format("{}({}, {})", largest ? "max" : "min", first, second),
              .nonnegative = nonnegative >= (largest ? 1 : 2)};
    if (const Dim& cap = a.is_known() ? a : b; !largest && cap.is_known() && cap.value_ > 1) {
      atom.uncapped = to_string(a.is_known() ? b : a);
    }
    const auto larger = [](const Dim& x, const Dim& y) { return max(x, y); };
    const auto smaller = [](const Dim& x, const Dim& y) { return min(x, y); };
    return opaque(std::move(atom), largest ? +larger : +smaller, {a, b});
  }
};

Dim Dim::symbol(const std::string& name) {
  if (name.empty()) {
    return unknown();
  }
  return Formula::make({{{Atom{.text = name, .symbol = true, .anonymous = name[0] == '?'}}, 1}});
}

Dim Dim::unknown() {
  static const auto kUnknown = std::make_shared<const Formula>();
  Dim dim;
  dim.formula_ = kUnknown;
  return dim;
}

bool Dim::is_unknown() const {
  return formula_ != nullptr && formula_->terms.empty();
}

bool Dim::is_symbol() const {
  const Atom* atom = Formula::sole_atom(*this);
  return atom != nullptr && atom->symbol;
}

bool Dim::is_anonymous() const {
  return !is_known() && (is_unknown() || std::ranges::any_of(formula_->terms, [](const auto& term) {
                           return std::ranges::any_of(term.first, &Atom::anonymous);
                         }));
}

bool Dim::is_provably_nonnegative() const {
  if (is_known()) {
    return value_ >= 0;
  }
  return !is_unknown() && std::ranges::all_of(formula_->terms, [](const auto& term) {
    return term.second > 0 && std::ranges::all_of(term.first, &Atom::nonnegative);
  });
}

int64_t Dim::value() const {
  if (!is_known()) {
    fail(ErrorCode::bad_argument, "the size {} is not known before a run", to_string(*this));
  }
  return value_;
}

bool Dim::operator==(const Dim& other) const {
  if (is_known() || other.is_known()) {
    return is_known() && other.is_known() && value_ == other.value_;
  }
  return !is_unknown() && (formula_ == other.formula_ || formula_->terms == other.formula_->terms);
}

Dim operator+(const Dim& a, const Dim& b) {
  if (a.is_known() && b.is_known()) {
    return checked_add(a.value_, b.value_);
  }
  return Dim::Formula::sum(a, 1, b);
}

Dim operator-(const Dim& a, const Dim& b) {
  if (a.is_known() && b.is_known()) {
    return checked_add(a.value_, checked_multiply(b.value_, -1));
  }
  return Dim::Formula::sum(a, -1, b);
}

Dim operator*(const Dim& a, const Dim& b) {
  if (a.is_known() && b.is_known()) {
    return checked_multiply(a.value_, b.value_);
  }
  if (a.is_unknown() || b.is_unknown()) {
    return Dim::unknown();
  }
  Polynomial terms;
  const Polynomial right_terms = Dim::Formula::of(b);
  for (const auto& [left, left_coefficient] : Dim::Formula::of(a)) {
    for (const auto& [right, right_coefficient] : right_terms) {
      Monomial product;
      std::ranges::merge(left, right, std::back_inserter(product));
      if (!Dim::Formula::accumulate(terms[product], left_coefficient, right_coefficient)) {
        return Dim::unknown();
      }
    }
  }
  return Dim::Formula::make(std::move(terms));
}

Dim operator/(const Dim& a, const Dim& b) {
  if (b == 0) {
    fail(ErrorCode::bad_argument, "the size {} is divided by zero", to_string(a));
  }
  if (b.is_known() && b.value_ < 0) {
    return (Dim(0) - a) / (Dim(0) - b);
  }
  if (a.is_known() && b.is_known()) {
    return (a.value_ / b.value_) - (a.value_ % b.value_ < 0 ? 1 : 0);
  }
  if (a.is_unknown() || b.is_unknown()) {
    return Dim::unknown();
  }
  if (a == b) {
    return 1;
  }
  Dim quotient = 0;
  Dim rest = a;
  const Polynomial divisor = Dim::Formula::of(b);
  if (divisor.size() == 1 && divisor.begin()->second > 0) {
    std::tie(quotient, rest) =
        Dim::Formula::divide(a, divisor.begin()->first, divisor.begin()->second);
  }
  if (rest == 0 || (rest.is_known() && b.is_known())) {
    return rest == 0 ? quotient : quotient + rest / b;
  }
  const auto bracketed = [](const Dim& dim) {
    return dim.is_known() || dim.is_symbol() ? to_string(dim) : "(" + to_string(dim) + ")";
  };
  const Atom fraction{.text = fmt::format("({} / {})", bracketed(rest), bracketed(b)),
                      .nonnegative = rest.is_provably_nonnegative() && b.is_provably_nonnegative()};
  const auto divide = [](const Dim& x, const Dim& y) { return x / y; };
  return quotient + Dim::Formula::opaque(fraction, divide, {rest, b});
}

Dim min(const Dim& a, const Dim& b) {
  return a.is_known() && b.is_known() ? std::min(a.value_, b.value_)
                                      : Dim::Formula::extreme(a, b, false);
}

Dim max(const Dim& a, const Dim& b) {
  return a.is_known() && b.is_known() ? std::max(a.value_, b.value_)
                                      : Dim::Formula::extreme(a, b, true);
}

// The maximum would not do: it is wrong for 0 with 1.
Dim broadcast_size(const Dim& a, const Dim& b) {
  if (a.is_known() || b.is_known()) {
    return a == 1 || (b.is_known() && b != 1) ? b : a;
  }
  if (a == b || a.is_unknown() || b.is_unknown()) {
    return a == b ? a : Dim::unknown();
  }
  Atom both;
  Dims operands;
  for (const auto& [size, other] : {std::pair(a, b), std::pair(b, a)}) {
    const Atom* atom = Dim::Formula::sole_atom(size);
    if (atom != nullptr && atom->uncapped == to_string(other)) {
      return other;  // a table of positions, cut to length: past its end, the two do not broadcast
    }
    const bool is_broadcast = atom != nullptr && !atom->parts.empty();
    for (const Dim& part : is_broadcast ? *atom->derivation.operands : Dims{size}) {
      if (both.parts.insert(to_string(part)).second) {
        operands.push_back(part);
      }
    }
  }
  both.text = fmt::format("broadcast({})", fmt::join(both.parts, ", "));
  const auto meet = [](const Dim& x, const Dim& y) { return broadcast_size(x, y); };
  return Dim::Formula::opaque(std::move(both), meet, std::move(operands));
}

Dim substitute(const Dim& dim, const std::map<std::string, int64_t>& sizes) {
  const auto value_of = [&](const Atom& atom) {
    if (atom.symbol) {
      const auto found = sizes.find(atom.text);
      return found != sizes.end() ? found->second : Dim::symbol(atom.text);
    }
    const auto& [combine, operands] = atom.derivation;
    Dim value = substitute(operands->front(), sizes);
    for (const Dim& operand : std::span(*operands).subspan(1)) {
      value = combine(value, substitute(operand, sizes));
    }
    return value;
  };
  Dim sum = dim.is_unknown() ? dim : 0;
  for (const auto& [monomial, coefficient] : Dim::Formula::of(dim)) {
    Dim term = coefficient;
    for (const Atom& atom : monomial) {
      term = term * value_of(atom);
    }
    sum = sum + term;
  }
  return sum;
}

std::string to_string(const Dim& dim) {
  if (dim.is_known() || dim.is_unknown()) {
    return dim.is_known() ? std::to_string(dim.value_) : "?";
  }
  std::string text;
  const Polynomial& terms = dim.formula_->terms;
  for (const auto& [monomial, coefficient] : std::views::reverse(terms)) {  // the constant is last
    const bool negative = coefficient < 0;
    const char* between = negative ? " - " : " + ";
    text += text.empty() ? (negative ? "-" : "") : between;
    std::vector<std::string> factors;
    if (monomial.empty() || (coefficient != 1 && coefficient != -1)) {
      factors.push_back(std::to_string(coefficient).substr(negative ? 1 : 0));
    }
    for (const Atom& atom : monomial) {
      factors.push_back(atom.text);
    }
    text += fmt::format("{}", fmt::join(factors, "*"));
  }
  return text;
}

bool differ(const Dim& a, const Dim& b) {
  if (a.is_known() && b.is_known()) {
    return a.value() != b.value();
  }
  return (a - b - 1).is_provably_nonnegative() || (b - a - 1).is_provably_nonnegative();
}

Dims to_dims(const Shape& shape) {
  return {shape.begin(), shape.end()};
}

std::optional<Shape> to_shape(const Dims& dims) {
  if (!std::ranges::all_of(dims, &Dim::is_known)) {
    return std::nullopt;
  }
  Shape shape(dims.size());
  std::ranges::transform(dims, shape.begin(), &Dim::value);
  return shape;
}

std::string to_string(const Dims& dims) {
  std::vector<std::string> sizes;
  for (const Dim& dim : dims) {
    sizes.push_back(to_string(dim));
  }
  return fmt::format("[{}]", fmt::join(sizes, ", "));
}

std::string to_string(const ValueType& type) {
  return fmt::format("{}{}{}", type.sequence ? "sequence of " : "", name_of(type.dtype),
                     type.shape ? to_string(*type.shape) : "[...]");
}

}  // namespace trivet

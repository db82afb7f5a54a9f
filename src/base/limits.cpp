#include "base/limits.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cstdlib>

#include "base/error.h"
#include "base/processor.h"

namespace trivet {
namespace {

struct Rule {
  const char* name;
  const char* variable;
  const char* before;  // the amount, in a message
  const char* after;
  size_t usual;  // 0 for all that the machine has
};

constexpr auto kRules = std::to_array<Rule>({
    {"rank", "TRIVET_MAX_RANK", "has", "axes", 32},
    {"nesting", "TRIVET_MAX_NESTING", "is nested", "deep", 64},
    {"nodes", "TRIVET_MAX_NODES", "expands to", "nodes", 1'000'000},
    {"folded_bytes", "TRIVET_MAX_FOLDED_BYTES", "folds to", "bytes", size_t{1} << 30},
    {"pixels", "TRIVET_MAX_PIXELS", "has", "pixels", 250'000'000},
    {"memory", "TRIVET_MAX_MEMORY", "needs", "bytes of memory", 0},
});

// So that a limit can be multiplied by a small number.
constexpr size_t kHighest = size_t{1} << 56;

size_t initial_value(const Rule& rule) {
  const char* setting = std::getenv(rule.variable);
  if (setting == nullptr || *setting == '\0') {
    return rule.usual > 0 ? rule.usual : usable_memory();
  }
  const std::string_view text = setting;
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  constexpr std::array<std::string_view, 5> kUnits = {"", "K", "M", "G", "T"};
  const auto* unit = std::ranges::find(kUnits, std::string_view(end, text.end()));
  if (error != std::errc() || unit == kUnits.end()) {
    fail(ErrorCode::bad_argument, "{} is '{}', but must be a whole number, such as 100 or 4G",
         rule.variable, text);
  }
  const auto shift = 10 * (unit - kUnits.begin());
  return std::min(number, kHighest >> shift) << shift;
}

std::atomic<size_t>& value_of(Limit limit) {
  static std::array<std::atomic<size_t>, kRules.size()> values;
  [[maybe_unused]] static const auto initialised =
      std::ranges::transform(kRules, values.begin(), initial_value);
  return values.at(static_cast<size_t>(limit));
}

}  // namespace

const char* name_of(Limit limit) {
  return kRules.at(static_cast<size_t>(limit)).name;
}

size_t get_limit(Limit limit) {
  return value_of(limit).load(std::memory_order_relaxed);
}

void set_limit(Limit limit, size_t value) {
  value_of(limit) = std::min(value, kHighest);
}

void fail_limit(Limit limit, size_t amount, std::string_view subject) {
  const Rule& rule = kRules.at(static_cast<size_t>(limit));
  fail(ErrorCode::limit, "{} {} {} {}; the limit is {}, and {} raises it", subject, rule.before,
       amount, rule.after, get_limit(limit), rule.variable);
}

}  // namespace trivet

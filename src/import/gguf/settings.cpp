#include "import/gguf/settings.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "trivet/import.h"

namespace trivet::gguf {

void Settings::expect_present(const std::string& key, bool has_usual) const {
  if (!has_usual && !has(key)) {
    fail(ErrorCode::malformed, "the key '{}' is missing", name_of(key));
  }
}

int64_t Settings::count(const std::string& key, std::optional<int64_t> usual) const {
  expect_present(key, usual.has_value());
  const std::vector<int64_t> all = list(key, usual.value_or(0));
  if (std::ranges::adjacent_find(all, std::not_equal_to()) != all.end()) {
    throw UnsupportedModel({{fmt::format("a '{}' that differs between layers", name_of(key)), 1}});
  }
  const int64_t least = usual == 0 ? 0 : 1;
  const int64_t value = all.empty() ? 0 : all.front();
  if (value < least || value > kLargestCount) {
    fail(ErrorCode::malformed, "'{}' must be from {} to {}, but is {}", name_of(key), least,
         kLargestCount, value);
  }
  return value;
}

double Settings::real(const std::string& key, std::optional<double> usual) const {
  expect_present(key, usual.has_value());
  const double value = file_.real(name_of(key)).value_or(usual.value_or(0));
  if (!std::isfinite(value) || value < 0) {
    fail(ErrorCode::malformed, "'{}' cannot be {}", name_of(key), value);
  }
  return value;
}

double Settings::positive(const std::string& key, double usual) const {
  const double value = real(key, usual);
  return value > 0 ? value : usual;
}

}  // namespace trivet::gguf

#include "text/keys.h"

#include <charconv>

#include "base/error.h"
#include "text/list.h"

namespace trivet::text {
namespace {

template <class Number>
Number parse(std::string_view text, std::string_view key) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) {
    fail(ErrorCode::malformed, "{} holds '{:.40}', where a number was expected", key, text);
  }
  return number;
}

}  // namespace

std::string_view Keys::text(std::string_view key) const {
  const auto found = metadata_.find(std::string(key));
  return found != metadata_.end() ? found->second : std::string_view();
}

std::vector<float> Keys::numbers(std::string_view key) const {
  std::vector<float> numbers;
  for (std::string_view list = text(key); !list.empty();) {
    numbers.push_back(parse<float>(take_element(list), key));
  }
  return numbers;
}

std::optional<int64_t> Keys::integer(std::string_view key) const {
  const std::string_view value = text(key);
  return value.empty() ? std::nullopt : std::optional(parse<int64_t>(value, key));
}

std::optional<bool> Keys::flag(std::string_view key) const {
  const std::string_view value = text(key);
  if (!value.empty() && value != "true" && value != "false") {
    fail(ErrorCode::malformed, "{} holds '{:.40}', where a boolean was expected", key, value);
  }
  return value.empty() ? std::nullopt : std::optional(value == "true");
}

}  // namespace trivet::text

#include "base/error.h"

#include <algorithm>
#include <array>

#include "base/utf8.h"

namespace trivet {
namespace {

// How many bytes the first character takes, or 0 if it is a control or is not UTF-8.
size_t printable_length(std::string_view text) {
  const auto [code, length] = first_character(text);
  const bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  return is_control ? 0 : length;
}

}  // namespace

const char* name_of(ErrorCode code) {
  constexpr std::array kNames = {"malformed",   "unsupported", "bad_argument", "limit",
                                 "device_lost", "timeout",     "cancelled"};
  return kNames.at(static_cast<size_t>(code));
}

void fail_formatted(ErrorCode code, fmt::string_view format, fmt::format_args args) {
  throw Error(code, printable(fmt::vformat(format, args)));
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = printable_length(text);
    if (length > 0) {
      result += text.substr(0, length);
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

}  // namespace trivet

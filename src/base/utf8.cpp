#include "base/utf8.h"

#include <algorithm>
#include <array>
#include <bit>

namespace trivet {
namespace {

constexpr size_t kLongestCharacter = 4;

// 0 for ASCII, 1 for a byte that continues a character, else the length of the one that it begins.
size_t leading_ones(char byte) {
  return std::countl_one(static_cast<unsigned char>(byte));
}

}  // namespace

Character first_character(std::string_view text) {
  const size_t length = leading_ones(text[0]);
  char32_t code = static_cast<unsigned char>(text[0]) & (0x7f >> length);
  if (length == 0) {
    return {code, 1};
  }
  if (length == 1 || length > std::min(kLongestCharacter, text.size())) {
    return {};
  }
  for (const char byte : text.substr(1, length - 1)) {
    if (leading_ones(byte) != 1) {
      return {};
    }
    code = (code << 6) | (byte & 0x3f);
  }
  // Below these lies what fewer bytes could have said.
  constexpr std::array<char32_t, 3> kLowest = {0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  const bool is_valid = code >= kLowest[length - 2] && code <= 0x10ffff && !is_surrogate;
  return is_valid ? Character{code, length} : Character{};
}

size_t valid_length(std::string_view text) {
  size_t total = 0;
  for (size_t length = 1; length > 0 && total < text.size(); total += length) {
    length = first_character(text.substr(total)).length;
  }
  return total;
}

size_t unfinished_length(std::string_view text) {
  for (size_t present = 1; present < kLongestCharacter && present <= text.size(); ++present) {
    const size_t length = leading_ones(text[text.size() - present]);
    if (length != 1) {
      return length > present && length <= kLongestCharacter ? present : 0;
    }
  }
  return 0;
}

std::string valid_utf8(std::string_view text) {
  std::string result;
  append_valid_utf8(result, text);
  return result;
}

void append_valid_utf8(std::string& result, std::string_view text) {
  while (!text.empty()) {
    const size_t length = valid_length(text);
    result += length > 0 ? text.substr(0, length) : "\uFFFD";
    text.remove_prefix(std::max<size_t>(length, 1));
  }
}

}  // namespace trivet

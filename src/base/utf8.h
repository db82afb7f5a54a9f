// UTF-8, in text that may hold any bytes.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace trivet {

struct Character {
  char32_t code = 0;
  size_t length = 0;  // 0 where the bytes are no character
};

// The text must not be empty.
Character first_character(std::string_view text);

// How many bytes at the start of `text` are whole characters.
size_t valid_length(std::string_view text);

// How many bytes at the end of `text` begin a character that lacks its last bytes.
size_t unfinished_length(std::string_view text);

// `text` with U+FFFD for each byte that is part of no character.
std::string valid_utf8(std::string_view text);
void append_valid_utf8(std::string& result, std::string_view text);

}  // namespace trivet

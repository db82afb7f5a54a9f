// Text files as editors save them: UTF-8, or UTF-16 with a byte-order mark.
#pragma once

#include <string>
#include <string_view>

namespace trivet::io {

bool has_byte_order_mark(std::string_view file);

// Without the mark. Throws, naming the line, on what is not text.
std::string to_utf8(std::string_view file);

}  // namespace trivet::io

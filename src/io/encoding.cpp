#include "io/encoding.h"

#include <iconv.h>

#include <algorithm>

#include "base/error.h"

namespace trivet::io {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

bool is_utf16(std::string_view file) {
  return file.starts_with("\xff\xfe") || file.starts_with("\xfe\xff");
}

}  // namespace

bool has_byte_order_mark(std::string_view file) {
  return file.starts_with(kByteOrderMark) || is_utf16(file);
}

std::string to_utf8(std::string_view file) {
  std::string text(2 * file.size(), '\0');
  char* from = const_cast<char*>(file.data());
  char* to = text.data();
  size_t unread = file.size();
  size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", is_utf16(file) ? "UTF-16" : "UTF-8");
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  if (unread > 0 || text.find('\0') != std::string::npos) {
    const std::string_view readable = text.c_str();  // NOLINT(*-string-cstr): up to any NUL
    fail(ErrorCode::malformed, "line {} is not UTF-8 text", std::ranges::count(readable, '\n') + 1);
  }
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

}  // namespace trivet::io

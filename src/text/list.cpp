#include "text/list.h"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "base/error.h"

namespace trivet::text {
namespace {

constexpr size_t kEscapeLength = 4;

char unescaped(std::string_view escape) {
  uint8_t byte = 0;
  if (escape.size() != kEscapeLength || escape[1] != 'x' ||
      std::from_chars(escape.data() + 2, escape.end(), byte, 16).ptr != escape.end()) {
    fail(ErrorCode::malformed, "a list holds '{}', where \\xNN was expected", escape);
  }
  return static_cast<char>(byte);
}

}  // namespace

void append_element(std::string& list, std::string_view element) {
  for (size_t at = 0; (at = element.find('\\')) != std::string_view::npos;) {
    list += printable(element.substr(0, at));
    list += "\\x5c";
    element.remove_prefix(at + 1);
  }
  list += printable(element);
  list += '\n';
}

std::string take_element(std::string_view& list) {
  std::string_view line = list.substr(0, list.find('\n'));
  list.remove_prefix(std::min(line.size() + 1, list.size()));
  std::string element;
  for (size_t at = 0; (at = line.find('\\')) != std::string_view::npos;) {
    element += line.substr(0, at);
    element += unescaped(line.substr(at, kEscapeLength));
    line.remove_prefix(at + kEscapeLength);
  }
  element += line;
  return element;
}

}  // namespace trivet::text

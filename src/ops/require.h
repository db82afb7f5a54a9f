// The check that rules and loops make of their operands. It formats nothing unless it fails.
#pragma once

#include <string>
#include <utility>

#include "base/error.h"
#include "trivet/dim.h"

namespace trivet {

// An argument of `require` as its message shows it.
template <class T>
decltype(auto) shown(const T& value) {
  if constexpr (std::is_same_v<T, DataType>) {
    return name_of(value);
  } else if constexpr (std::is_class_v<T> && !std::is_same_v<T, std::string>) {
    return to_string(value);
  } else {
    return value;
  }
}

template <class... Args>
void require(bool condition,
             fmt::format_string<decltype(shown(std::declval<const Args&>()))...> format,
             const Args&... args) {
  if (!condition) [[unlikely]] {
    fail(ErrorCode::bad_argument, format, shown(args)...);
  }
}

}  // namespace trivet

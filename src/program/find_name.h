// Looks up an input, a state or an entry point by the name that a caller gave.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace trivet {

// The place of `name` in `list`, which is usually `guess`. Throws, listing the names, if it has
// none.
template <class Named>
size_t find_name(const std::vector<Named>& list, std::string_view name, const char* role,
                 size_t guess = 0) {
  if (guess < list.size() && list[guess].name == name) {
    return guess;
  }
  if (const auto found = std::ranges::find(list, name, &Named::name); found != list.end()) {
    return found - list.begin();
  }
  std::string names;
  for (const Named& item : list) {
    names += fmt::format("{}'{}'", names.empty() ? "" : ", ", item.name);
  }
  fail(ErrorCode::bad_argument, "the model has no {} called '{}'; it has {}", role, name,
       names.empty() ? "none" : names);
}

// An empty name means the first.
template <class Named>
size_t find_entry_point(const std::vector<Named>& list, std::string_view name) {
  return name.empty() ? 0 : find_name(list, name, "entry point");
}

}  // namespace trivet

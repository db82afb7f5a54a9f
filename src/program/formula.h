// A count of bytes that depends on sizes, as users read it.
#pragma once

#include <string>

#include "trivet/dim.h"

namespace trivet {

// As `to_string`, but each size that has no name is a bare "?": "490*?".
inline std::string readable_formula(const Dim& formula) {
  std::string text = to_string(formula);
  for (size_t at = text.find('?'); at != std::string::npos; at = text.find('?', at + 1)) {
    text.erase(at + 1, text.find_first_not_of("0123456789.", at + 1) - (at + 1));
  }
  return text;
}

}  // namespace trivet

// The tokens that are found in a text whole, before the rest of it is cut: the user-defined ones
// and, on request, the control tokens.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "text/vocabulary.h"

namespace trivet::text {

class SpecialTokens {
 public:
  // The vocabulary must outlive them.
  explicit SpecialTokens(const Vocabulary& vocabulary);

  // The longest that `text` starts with.
  std::optional<Token> match(std::string_view text, bool control) const;

 private:
  struct Entry {
    std::string_view piece;
    Token token;
    bool is_control;
  };

  std::vector<Entry> entries_;  // sorted by piece
};

}  // namespace trivet::text

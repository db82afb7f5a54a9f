#include "text/special_tokens.h"

#include <algorithm>
#include <span>

namespace trivet::text {

SpecialTokens::SpecialTokens(const Vocabulary& vocabulary) {
  for (Token token = 0; token < std::ssize(vocabulary); ++token) {
    const bool is_control = vocabulary.is_control(token);
    const std::string_view piece = vocabulary.piece(token);
    if (!piece.empty() && (is_control || vocabulary.type(token) == TokenType::user_defined)) {
      entries_.push_back({piece, token, is_control});
    }
  }
  std::ranges::sort(entries_, {}, &Entry::piece);
}

std::optional<Token> SpecialTokens::match(std::string_view text, bool control) const {
  std::optional<Token> longest;
  std::span<const Entry> open = entries_;  // those that agree with the text so far, and go on
  for (size_t at = 0; at < text.size() && !open.empty(); ++at) {
    const auto byte_of = [at](const Entry& entry) { return static_cast<uint8_t>(entry.piece[at]); };
    open = std::ranges::equal_range(open, static_cast<uint8_t>(text[at]), {}, byte_of);
    for (; !open.empty() && open.front().piece.size() == at + 1; open = open.subspan(1)) {
      if (control || !open.front().is_control) {
        longest = open.front().token;
      }
    }
  }
  return longest;
}

}  // namespace trivet::text

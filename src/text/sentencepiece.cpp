// SentencePiece's BPE: a text's characters join wherever they make a token, by the tokens' scores.

#include <algorithm>

#include "base/error.h"
#include "base/utf8.h"
#include "text/merge.h"
#include "text/scheme.h"

namespace trivet::text {
namespace {

constexpr std::string_view kSpaceMark = "\u2581";

std::string with_spaces(std::string_view text) {
  std::string result;
  for (size_t at = 0; (at = text.find(kSpaceMark)) != std::string_view::npos;) {
    result += text.substr(0, at);
    result += ' ';
    text.remove_prefix(at + kSpaceMark.size());
  }
  result += text;
  return result;
}

std::vector<std::string_view> characters_of(std::string_view text) {
  std::vector<std::string_view> characters;
  while (!text.empty()) {
    characters.push_back(text.substr(0, std::max<size_t>(first_character(text).length, 1)));
    text.remove_prefix(characters.back().size());
  }
  return characters;
}

class SentencePiece final : public Encoder {
 public:
  SentencePiece(const Keys& keys, const Vocabulary& vocabulary)
      : vocabulary_(vocabulary), scores_(keys.numbers("tokenizer.ggml.scores")) {
    if (scores_.empty()) {
      scores_.resize(vocabulary.size());
    } else if (scores_.size() != vocabulary.size()) {
      fail(ErrorCode::malformed, "tokenizer.ggml.scores has {} entries for {} tokens",
           scores_.size(), vocabulary.size());
    }
  }

  void encode(std::string_view text, Tokens& tokens) const override {
    const std::string spaced = with_spaces(text);  // the model cannot tell the mark from a space
    std::vector<std::string_view> symbols = characters_of(spaced);
    merge(symbols, [&](std::string_view joined, size_t) {
      const std::optional<Token> token = vocabulary_.find(joined);
      return token ? std::optional(-scores_[*token]) : std::nullopt;
    });
    for (const std::string_view symbol : symbols) {
      vocabulary_.append(symbol, tokens);
    }
  }

  bool adds_bos() const override { return true; }

 private:
  const Vocabulary& vocabulary_;
  std::vector<float> scores_;
};

}  // namespace

const Scheme kSentencePiece = {
    .unspell = [](std::string_view spelling, TokenType) { return with_spaces(spelling); },
    .make_encoder = [](const Keys& keys, const Vocabulary& vocabulary) -> std::unique_ptr<Encoder> {
      return std::make_unique<SentencePiece>(keys, vocabulary);
    },
};

}  // namespace trivet::text

#include "text/vocabulary.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "text/list.h"

namespace trivet::text {
namespace {

// A file names one or two of the tokens on which its model stops, but chat models use others too.
constexpr auto kEndSpellings = std::to_array<std::string_view>({
    "<|endoftext|>",
    "<|end_of_text|>",
    "<|im_end|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<|end|>",
    "<end_of_turn>",
    "<｜end▁of▁sentence｜>",
    "<|EOT|>",
    "▁<EOT>",
    "<|fim_pad|>",
    "<|repo_name|>",
    "<|file_sep|>",
});

constexpr std::array kEndKeys = {"tokenizer.ggml.eos_token_id", "tokenizer.ggml.eot_token_id",
                                 "tokenizer.ggml.eom_token_id"};

bool is_end(Token token, std::string_view spelling, TokenType type) {
  if (spelling == "</s>" || spelling == "<eos>") {
    return type == TokenType::control || token == kUsualEos;  // elsewhere they are markup
  }
  return std::ranges::find(kEndSpellings, spelling) != kEndSpellings.end();
}

// Converters have filed the markers of a chat's turns as user-defined, which would let a message
// spell them.
bool marks_turns(std::string_view spelling) {
  return (spelling.starts_with("<|") && spelling.ends_with("|>")) || spelling == "<start_of_turn>";
}

TokenType type_numbered(float number) {
  const bool is_known = number >= 1 && number <= static_cast<float>(TokenType::byte);
  return is_known ? static_cast<TokenType>(number) : TokenType::unused;
}

// From the likes of "<0x0A>".
char byte_spelled(std::string_view spelling) {
  uint8_t byte = 0;
  if (spelling.size() != 6 ||
      std::from_chars(&spelling[3], &spelling[5], byte, 16).ptr != &spelling[5]) {
    fail(ErrorCode::malformed, "a byte's token is spelled '{:.40}', not like <0x0A>", spelling);
  }
  return static_cast<char>(byte);
}

}  // namespace

Vocabulary::Vocabulary(const Keys& keys, Unspell unspell) {
  std::string_view spellings = keys.text("tokenizer.ggml.tokens");
  const size_t count = std::ranges::count(spellings, '\n');
  if (count == 0) {
    fail(ErrorCode::malformed, "tokenizer.ggml.tokens is missing or empty");
  }
  const std::vector<float> types = keys.numbers("tokenizer.ggml.token_type");
  if (!types.empty() && types.size() != count) {
    fail(ErrorCode::malformed, "tokenizer.ggml.token_type has {} entries for {} tokens",
         types.size(), count);
  }
  pieces_.reserve(spellings.size());
  entries_.reserve(count);
  for (size_t index = 0; index < count; ++index) {
    add(take_element(spellings), types.empty() ? TokenType::normal : type_numbered(types[index]),
        unspell);
  }
  for (const char* key : kEndKeys) {
    if (const std::optional<Token> token = named(keys, key)) {
      entries_[*token].ends_generation = true;
    }
  }
  normal_.reserve(count);
  for (Token token = 0; token < std::ssize(entries_); ++token) {
    if (type(token) == TokenType::normal) {
      normal_.emplace(piece(token), token);
    }
  }
}

void Vocabulary::add(std::string_view spelling, TokenType type, Unspell unspell) {
  const auto token = static_cast<Token>(entries_.size());
  const bool ends = is_end(token, spelling, type);
  if (ends || (type == TokenType::user_defined && marks_turns(spelling))) {
    type = TokenType::control;
  }
  const size_t offset = pieces_.size();
  switch (type) {
    case TokenType::normal:
    case TokenType::user_defined:
      pieces_ += unspell(spelling, type);
      break;
    case TokenType::unknown:
      unknown_ = token;
      [[fallthrough]];
    case TokenType::control:
      pieces_ += spelling;
      break;
    case TokenType::byte:
      pieces_ += byte_spelled(spelling);
      bytes_[static_cast<uint8_t>(pieces_.back())] = token;
      break;
    case TokenType::unused:
      break;
  }
  entries_.push_back({offset, static_cast<uint32_t>(pieces_.size() - offset), type, ends});
}

const Vocabulary::Entry& Vocabulary::entry(Token token) const {
  if (token < 0 || token >= std::ssize(entries_)) {
    fail(ErrorCode::bad_argument, "there is no token {} in a vocabulary of {}", token, size());
  }
  return entries_[token];
}

std::string_view Vocabulary::piece(Token token) const {
  const Entry& found = entry(token);
  return {pieces_.data() + found.offset, found.length};
}

bool Vocabulary::is_control(Token token) const {
  return type(token) == TokenType::control || type(token) == TokenType::unknown;
}

// Files say "none" with a number that is out of range.
std::optional<Token> Vocabulary::named(const Keys& keys, std::string_view key,
                                       int64_t otherwise) const {
  const int64_t token = keys.integer(key).value_or(otherwise);
  return token >= 0 && token < std::ssize(entries_) ? std::optional<Token>(token) : std::nullopt;
}

std::optional<Token> Vocabulary::find(std::string_view piece) const {
  const auto found = normal_.find(piece);
  return found != normal_.end() ? std::optional(found->second) : std::nullopt;
}

void Vocabulary::append(std::string_view piece, Tokens& tokens) const {
  if (const std::optional<Token> token = find(piece)) {
    return tokens.push_back(*token);
  }
  const auto lacks = [&](uint8_t byte) { return !bytes_[byte]; };
  if (std::ranges::none_of(piece, lacks)) {
    for (const uint8_t byte : piece) {
      tokens.push_back(*bytes_[byte]);
    }
  } else if (unknown_) {
    tokens.push_back(*unknown_);
  } else {
    fail(ErrorCode::bad_argument, "the text holds '{}', for which the vocabulary has no token",
         piece);
  }
}

}  // namespace trivet::text

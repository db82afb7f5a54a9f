// A tokenizer's tokens: the bytes that each stands for, and its role.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "text/keys.h"
#include "trivet/tokenizer.h"

namespace trivet::text {

// Where SentencePiece has them, unless a file says otherwise.
inline constexpr Token kUsualBos = 1;
inline constexpr Token kUsualEos = 2;

// As GGUF numbers them.
enum class TokenType : uint8_t { normal = 1, unknown, control, user_defined, unused, byte };

// Gives the bytes of a normal or user-defined token from the file's spelling of them.
using Unspell = std::string (*)(std::string_view spelling, TokenType type);

class Vocabulary {
 public:
  Vocabulary(const Keys& keys, Unspell unspell);
  Vocabulary(const Vocabulary&) = delete;
  Vocabulary& operator=(const Vocabulary&) = delete;

  size_t size() const { return entries_.size(); }

  // These throw for a token that it lacks.
  std::string_view piece(Token token) const;
  TokenType type(Token token) const { return entry(token).type; }
  bool ends_generation(Token token) const { return entry(token).ends_generation; }
  bool is_control(Token token) const;

  // The token that a key such as "tokenizer.ggml.bos_token_id" names, or else `otherwise`.
  std::optional<Token> named(const Keys& keys, std::string_view key, int64_t otherwise = -1) const;

  // The normal token of just these bytes.
  std::optional<Token> find(std::string_view piece) const;

  // Appends that token, or else one for each byte, or else the unknown token.
  void append(std::string_view piece, Tokens& tokens) const;

 private:
  struct Entry {
    size_t offset;
    uint32_t length;
    TokenType type;
    bool ends_generation;
  };

  void add(std::string_view spelling, TokenType type, Unspell unspell);
  const Entry& entry(Token token) const;

  std::string pieces_;
  std::vector<Entry> entries_;
  std::unordered_map<std::string_view, Token> normal_;
  std::array<std::optional<Token>, 256> bytes_;
  std::optional<Token> unknown_;
};

}  // namespace trivet::text

// Text to a language model's tokens and back, by the vocabulary that its GGUF file carried.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trivet/graph.h"

namespace trivet {
struct TokenizerData;
}  // namespace trivet

#pragma GCC visibility push(default)
namespace trivet {

using Token = int32_t;
using Tokens = std::vector<Token>;

struct EncodeOptions {
  // Puts BOS first, if the model asks for that and the text does not start with it.
  bool bos = false;
  // Reads the text of a control token, such as "<|im_end|>", as that token.
  bool control = false;
  // Offsets in the text, in rising order, at which a control token is plain text all the same.
  std::vector<size_t> plain = {};
};

struct DecodeOptions {
  // Writes the text of control tokens, which otherwise give nothing.
  bool control = false;
};

// A handle: copies share everything, and any number of threads may use one.
class Tokenizer {
 public:
  // From a Program's metadata. Throws `unsupported` for a kind of tokenizer that Trivet lacks.
  explicit Tokenizer(const Metadata& metadata);

  // Bytes that are not UTF-8 become the tokens of those bytes.
  Tokens encode(std::string_view text, const EncodeOptions& options = {}) const;

  // The tokens' bytes, less the space that `encode` puts first in some vocabularies. Tokens may
  // end within a character.
  std::string decode(std::span<const Token> tokens, const DecodeOptions& options = {}) const;

  size_t size() const;

  // These three throw for a token that the vocabulary lacks.
  std::string_view piece(Token token) const;  // its bytes
  bool is_control(Token token) const;
  bool ends_generation(Token token) const;

  std::optional<Token> bos() const;
  std::optional<Token> eos() const;
  bool adds_bos() const;    // whether the model's texts start with BOS
  bool adds_space() const;  // whether `encode` puts a space first, and after each control token

 private:
  std::shared_ptr<const TokenizerData> data_;
};

// That of a GGUF file, which needs no weights, or of a .trivet file. Nothing is compiled. This is
// not in the run-only library.
Tokenizer load_tokenizer(const std::filesystem::path& model);

}  // namespace trivet
#pragma GCC visibility pop

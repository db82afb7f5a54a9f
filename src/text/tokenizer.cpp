#include "trivet/tokenizer.h"

#include <algorithm>

#include "base/error.h"
#include "text/scheme.h"
#include "text/special_tokens.h"

namespace trivet {
namespace {

const text::Scheme& scheme_of(const text::Keys& keys) {
  const std::string_view name = keys.text("tokenizer.ggml.model");
  if (name == "llama") {
    return text::kSentencePiece;
  }
  if (name == "gpt2") {
    return text::kBytePairs;
  }
  if (name.empty() || name == "none" || name == "no_vocab") {
    fail(ErrorCode::unsupported, "the model has no tokenizer");
  }
  fail(ErrorCode::unsupported,
       "the tokenizer '{:.40}' is unknown; Trivet has llama (SentencePiece) and gpt2 (byte-level "
       "BPE)",
       name);
}

}  // namespace

struct TokenizerData {
  TokenizerData(const text::Keys& keys, const text::Scheme& scheme)
      : is_sentencepiece(&scheme == &text::kSentencePiece),
        vocabulary(keys, scheme.unspell),
        specials(vocabulary),
        encoder(scheme.make_encoder(keys, vocabulary)),
        bos(vocabulary.named(keys, "tokenizer.ggml.bos_token_id",
                             is_sentencepiece ? text::kUsualBos : -1)),
        eos(vocabulary.named(keys, "tokenizer.ggml.eos_token_id",
                             is_sentencepiece ? text::kUsualEos : -1)),
        adds_bos(bos && keys.flag("tokenizer.ggml.add_bos_token").value_or(encoder->adds_bos())),
        adds_space(is_sentencepiece && keys.flag("tokenizer.ggml.add_space_prefix").value_or(true)),
        is_phi3(is_sentencepiece && keys.text("general.architecture") == "phi3") {}

  void encode_plain(std::string_view text, Tokens& tokens) const {
    if (!text.empty()) {
      encoder->encode(std::string(adds_space ? " " : "").append(text), tokens);
    }
  }

  // Where the text goes on after a special token that ends at `end`. Phi-3's markers take the white
  // space after them, though its files do not say so.
  size_t resume_after(Token token, std::string_view text, size_t end) const {
    const bool takes_space = is_phi3 && token != bos &&
                             vocabulary.piece(token) != "<|endoftext|>" &&
                             vocabulary.type(token) != text::TokenType::unknown;
    return takes_space ? std::min(text.find_first_not_of(" \t\n\v\f\r", end), text.size()) : end;
  }

  bool is_sentencepiece;
  text::Vocabulary vocabulary;
  text::SpecialTokens specials;
  std::unique_ptr<text::Encoder> encoder;
  std::optional<Token> bos;
  std::optional<Token> eos;
  bool adds_bos;
  bool adds_space;
  bool is_phi3;
};

Tokenizer::Tokenizer(const Metadata& metadata) {
  const text::Keys keys(metadata);
  data_ = with_memory_limit([&] { return std::make_shared<TokenizerData>(keys, scheme_of(keys)); });
}

Tokens Tokenizer::encode(std::string_view text, const EncodeOptions& options) const {
  return with_memory_limit([&] {
    Tokens tokens;
    size_t done = 0;
    for (size_t at = 0; at < text.size();) {
      const bool control = options.control && !std::ranges::binary_search(options.plain, at);
      if (const std::optional<Token> special = data_->specials.match(text.substr(at), control)) {
        data_->encode_plain(text.substr(done, at - done), tokens);
        tokens.push_back(*special);
        done = at = data_->resume_after(*special, text, at + piece(*special).size());
      } else {
        ++at;
      }
    }
    data_->encode_plain(text.substr(done), tokens);
    if (options.bos && adds_bos() && (tokens.empty() || tokens.front() != bos())) {
      tokens.insert(tokens.begin(), *bos());
    }
    return tokens;
  });
}

std::string Tokenizer::decode(std::span<const Token> tokens, const DecodeOptions& options) const {
  std::string text;
  bool drops_space = adds_space();
  for (const Token token : tokens) {
    if (options.control || !is_control(token)) {
      const std::string_view bytes = piece(token);
      text += bytes.substr(drops_space && bytes.starts_with(' ') ? 1 : 0);
      const bool is_user_defined = data_->vocabulary.type(token) == text::TokenType::user_defined;
      drops_space = adds_space() && (is_control(token) || is_user_defined);
    }
  }
  return text;
}

size_t Tokenizer::size() const {
  return data_->vocabulary.size();
}

std::string_view Tokenizer::piece(Token token) const {
  return data_->vocabulary.piece(token);
}

bool Tokenizer::is_control(Token token) const {
  return data_->vocabulary.is_control(token);
}

bool Tokenizer::ends_generation(Token token) const {
  return data_->vocabulary.ends_generation(token) || token == eos();
}

std::optional<Token> Tokenizer::bos() const {
  return data_->bos;
}

std::optional<Token> Tokenizer::eos() const {
  return data_->eos;
}

bool Tokenizer::adds_bos() const {
  return data_->adds_bos;
}

bool Tokenizer::adds_space() const {
  return data_->adds_space;
}

}  // namespace trivet

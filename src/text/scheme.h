// The kinds of tokenizer. They differ in how a file spells tokens, and in how plain text is cut.
#pragma once

#include <memory>
#include <string_view>

#include "text/keys.h"
#include "text/vocabulary.h"

namespace trivet::text {

class Encoder {
 public:
  virtual ~Encoder() = default;

  // Appends the tokens of a text that holds no special ones.
  virtual void encode(std::string_view text, Tokens& tokens) const = 0;

  // Whether texts start with BOS, where the file does not say.
  virtual bool adds_bos() const = 0;
};

struct Scheme {
  Unspell unspell;
  // The vocabulary must outlive the encoder.
  std::unique_ptr<Encoder> (*make_encoder)(const Keys& keys, const Vocabulary& vocabulary);
};

extern const Scheme kSentencePiece;
extern const Scheme kBytePairs;

}  // namespace trivet::text

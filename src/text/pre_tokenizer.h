// Cuts a text into the words that byte-level BPE works within. A GGUF file gives just the name of
// the rules for that, so Trivet must know them.
#pragma once

#include <string_view>
#include <vector>

#include "text/pattern.h"

namespace trivet::text {

class PreTokenizer {
 public:
  // Throws `unsupported`, listing those that it knows, for any other name.
  explicit PreTokenizer(std::string_view name);

  std::vector<std::string_view> split(std::string_view text) const;

  // Whether a word that is a token stays one, even where no merges reach it.
  bool takes_whole_words() const;
  bool adds_bos() const;

  struct Rules;

 private:
  const Rules& rules_;
  std::vector<Pattern> patterns_;
};

}  // namespace trivet::text

// A vocabulary and a language model that are small enough to reason about.
#pragma once

#include <string>
#include <vector>

#include "trivet/language_model.h"

namespace trivet::test {

inline constexpr Token kBos = 1;
inline constexpr Token kEos = 2;
inline constexpr Token kFirstByte = 3;
inline constexpr Token kFirstWord = kFirstByte + 256;

// For SentencePiece: <unk>, <s>, </s>, the bytes, and then these, the first scoring highest.
Metadata toy_vocabulary(const std::vector<std::string>& words);

// Over that vocabulary. After each word it predicts the next, and after the last, the first.
Program toy_program(const std::vector<std::string>& words);

}  // namespace trivet::test

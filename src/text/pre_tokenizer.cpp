#include "text/pre_tokenizer.h"

#include <array>
#include <string>

#include "base/error.h"

namespace trivet::text {

struct PreTokenizer::Rules {
  std::array<const char*, 4> names;
  std::array<const char*, 5> expressions;  // each cuts the parts that the one before it gave
  bool takes_whole_words = false;
  bool adds_bos = false;
};

namespace {

constexpr const char* kGpt2 = R"('(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+)"
                              R"(|\s+(?!\S)|\s+)";

constexpr const char* kGpt4 = R"('(?i:[stmd]|re|ve|ll)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3})"
                              R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";

// The same, but for single digits.
constexpr const char* kQwen2 = R"('(?i:[stmd]|re|ve|ll)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N})"
                               R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";

// In these two, a word also ends where lower case turns to upper.
constexpr const char* kTekken =
    R"([^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+)"
    R"(|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*)"
    R"(|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+)";

constexpr const char* kGpt4o =
    R"((?:[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+)"
    R"(|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*))"
    R"((?:'(?i:[stmd]|re|ve|ll))?)"
    R"(|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+)";

constexpr const char* kDigit = R"(\p{N})";

constexpr auto kKnown = std::to_array<PreTokenizer::Rules>({
    {.names = {"gpt-2", "phi-2", "mpt", "olmo"}, .expressions = {kGpt2}},
    {.names = {"smollm", "starcoder", "refact"}, .expressions = {kDigit, kGpt2}},
    {.names = {"llama-bpe", "llama3", "llama-v3", "falcon3"},
     .expressions = {kGpt4},
     .takes_whole_words = true,
     .adds_bos = true},
    {.names = {"dbrx", "smaug-bpe"}, .expressions = {kGpt4}},
    {.names = {"qwen2", "deepseek-r1-qwen", "stablelm2", "megrez"}, .expressions = {kQwen2}},
    {.names = {"tekken", "pixtral"},
     .expressions = {kTekken},
     .takes_whole_words = true,
     .adds_bos = true},
    {.names = {"gpt-4o"}, .expressions = {kGpt4o}},
    {.names = {"deepseek-coder"},
     .expressions = {R"([\r\n])", R"(\s?\p{L}+)", R"(\s?\p{P}+)",
                     R"([\x{800}-\x{9fa5}\x{ac00}-\x{d7ff}]+)", kDigit}},
});

const PreTokenizer::Rules& rules_called(std::string_view name) {
  std::string known;
  for (const PreTokenizer::Rules& rules : kKnown) {
    for (const char* candidate : rules.names) {
      if (candidate == nullptr) {
        break;
      }
      if (name == candidate) {
        return rules;
      }
      known += known.empty() ? "" : ", ";
      known += candidate;
    }
  }
  if (name.empty() || name == "default") {
    fail(ErrorCode::unsupported,
         "tokenizer.ggml.pre names no pre-tokenizer, and a guess would give wrong tokens; convert "
         "the model again");
  }
  fail(ErrorCode::unsupported, "the pre-tokenizer '{:.40}' is unknown; Trivet has {}", name, known);
}

}  // namespace

PreTokenizer::PreTokenizer(std::string_view name) : rules_(rules_called(name)) {
  for (const char* expression : rules_.expressions) {
    if (expression != nullptr) {
      patterns_.emplace_back(expression);
    }
  }
}

std::vector<std::string_view> PreTokenizer::split(std::string_view text) const {
  std::vector<std::string_view> words = {text};
  for (const Pattern& pattern : patterns_) {
    words = pattern.split(words);
  }
  return words;
}

bool PreTokenizer::takes_whole_words() const {
  return rules_.takes_whole_words;
}

bool PreTokenizer::adds_bos() const {
  return rules_.adds_bos;
}

}  // namespace trivet::text

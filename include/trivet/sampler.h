// Picks the next token from a language model's logits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "trivet/tokenizer.h"

#pragma GCC visibility push(default)
namespace trivet {

// The steps apply in this order, so the temperature does not change which tokens may come.
struct Sampling {
  // Divides the positive logits of recent tokens, and multiplies the negative ones.
  float repeat_penalty = 1;
  size_t repeat_window = 64;          // how many tokens count as recent
  size_t top_k = 40;                  // keeps the likeliest so many; 0 keeps all
  float top_p = 0.95F;                // keeps the fewest whose probabilities reach this
  float min_p = 0.05F;                // keeps those with this share of the highest probability
  float temperature = 0.8F;           // 0 always takes the likeliest
  std::optional<uint64_t> seed = {};  // by default a random one
};

// For one thread at a time.
class Sampler {
 public:
  // Throws if a setting is out of range.
  explicit Sampler(const Sampling& sampling = {});

  // `history` is the tokens so far. This takes linear time, and only its first call allocates.
  // A logit of minus infinity rules its token out.
  Token sample(std::span<const float> logits, std::span<const Token> history = {});

  uint64_t seed() const { return *sampling_.seed; }

 private:
  struct Candidate {
    float logit;  // in the end, less the highest
    Token token;
  };

  std::span<const float> penalize(std::span<const float> logits, std::span<const Token> history);
  void keep_likeliest(std::span<const float> logits, size_t count);
  void keep_probable();
  Token draw();

  void partition(size_t first, size_t middle, size_t last);
  double mass(size_t first, size_t last, float temperature = 1) const;

  Sampling sampling_;
  std::mt19937_64 engine_;
  std::vector<float> penalized_;
  std::vector<Candidate> candidates_;
};

}  // namespace trivet
#pragma GCC visibility pop

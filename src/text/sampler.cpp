#include "trivet/sampler.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"

namespace trivet {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

void expect_within(float value, float highest, const char* name, const char* range) {
  if (std::isnan(value) || value < 0 || value > highest) {
    fail(ErrorCode::bad_argument, "{} must be {}, not {}", name, range, value);
  }
}

Sampling settled(Sampling sampling) {
  constexpr float kHighest = std::numeric_limits<float>::max();
  expect_within(sampling.temperature, kHighest, "the temperature", "0 or more");
  expect_within(sampling.top_p, 1, "top-p", "from 0 to 1");
  expect_within(sampling.min_p, 1, "min-p", "from 0 to 1");
  if (!std::isnormal(sampling.repeat_penalty) || sampling.repeat_penalty < 0) {
    fail(ErrorCode::bad_argument, "the repeat penalty must be above 0, not {}",
         sampling.repeat_penalty);
  }
  if (!sampling.seed) {
    sampling.seed = std::random_device()();
  }
  return sampling;
}

}  // namespace

Sampler::Sampler(const Sampling& sampling) : sampling_(settled(sampling)), engine_(seed()) {}

Token Sampler::sample(std::span<const float> logits, std::span<const Token> history) {
  const size_t most =
      sampling_.top_k > 0 ? std::min(sampling_.top_k, logits.size()) : logits.size();
  keep_likeliest(penalize(logits, history), sampling_.temperature > 0 ? most : 1);
  if (candidates_.size() == 1) {
    return candidates_.front().token;
  }
  keep_probable();
  return draw();
}

std::span<const float> Sampler::penalize(std::span<const float> logits,
                                         std::span<const Token> history) {
  const float penalty = sampling_.repeat_penalty;
  if (penalty == 1) {
    return logits;
  }
  penalized_.assign(logits.begin(), logits.end());
  for (const Token token : history.last(std::min(sampling_.repeat_window, history.size()))) {
    if (token < 0 || token >= std::ssize(logits)) {
      fail(ErrorCode::bad_argument, "there is no token {} among {} logits", token, logits.size());
    }
    penalized_[token] = logits[token] > 0 ? logits[token] / penalty : logits[token] * penalty;
  }
  return penalized_;
}

// Each time that twice as many have gathered, the bar rises. Most logits then cost one comparison.
void Sampler::keep_likeliest(std::span<const float> logits, size_t count) {
  candidates_.clear();
  candidates_.reserve(std::min(2 * count, logits.size()));
  float bar = -kInfinity;
  const auto trim = [&] {
    partition(0, count - 1, candidates_.size());
    candidates_.resize(count);
    bar = candidates_.back().logit;
  };
  for (const float& logit : logits) {
    if (logit <= bar) [[likely]] {
      continue;
    }
    const auto token = static_cast<Token>(&logit - logits.data());
    if (!std::isfinite(logit)) {
      fail(ErrorCode::bad_argument, "the logit of token {} is {}", token, logit);
    }
    candidates_.push_back({logit, token});
    if (candidates_.size() == 2 * count) {
      trim();
    }
  }
  if (candidates_.empty()) {
    fail(ErrorCode::bad_argument, "the logits leave no token to pick");
  }
  if (candidates_.size() > count) {
    trim();
  }
}

// Both top-p and min-p keep some of the likeliest, so the cheaper may go first.
void Sampler::keep_probable() {
  const float highest = std::ranges::max(candidates_, {}, &Candidate::logit).logit;
  for (Candidate& candidate : candidates_) {
    candidate.logit -= highest;
  }
  const bool has_top_p = sampling_.top_p < 1;
  double needed = has_top_p ? sampling_.top_p * mass(0, candidates_.size()) : 0;
  const float lowest = std::log(sampling_.min_p);
  std::erase_if(candidates_, [&](const Candidate& candidate) { return candidate.logit < lowest; });

  // Those before `first` stay, and those from `last` on do not.
  size_t last = candidates_.size();
  for (size_t first = 0; has_top_p && last - first > 1;) {
    const size_t middle = (first + last) / 2;
    partition(first, middle, last);
    if (const double found = mass(first, middle); found >= needed) {
      last = middle;
    } else {
      needed -= found;
      first = middle;
    }
  }
  candidates_.resize(last);
}

Token Sampler::draw() {
  // The standard fixes an engine's numbers, but not what a distribution makes of them.
  const double share = std::ldexp(static_cast<double>(engine_() >> 11), -53);
  double left = share * mass(0, candidates_.size(), sampling_.temperature);
  size_t index = 0;
  for (; index + 1 < candidates_.size(); ++index) {
    left -= mass(index, index + 1, sampling_.temperature);
    if (left < 0) {
      break;
    }
  }
  return candidates_[index].token;
}

// Puts at `middle` the candidate that sorting would, with the likelier ones before it.
void Sampler::partition(size_t first, size_t middle, size_t last) {
  Candidate* const all = candidates_.data();
  std::nth_element(all + first, all + middle, all + last, [](Candidate a, Candidate b) {
    return a.logit != b.logit ? a.logit > b.logit : a.token < b.token;
  });
}

double Sampler::mass(size_t first, size_t last, float temperature) const {
  double sum = 0;
  for (size_t index = first; index < last; ++index) {
    sum += std::exp(candidates_[index].logit / temperature);
  }
  return sum;
}

}  // namespace trivet

#include "trivet/sampler.h"

#include <cmath>
#include <set>

#include "support/expect.h"

namespace trivet::test {
namespace {

using testing::FloatNear;
using testing::Pointwise;

// With every step off.
constexpr Sampling kPlain = {.top_k = 0, .top_p = 1, .min_p = 0, .temperature = 1, .seed = 1};

// How often each token comes, where the probabilities are 0.1, 0.4, 0.2 and 0.3.
std::vector<float> shares(void (*change)(Sampling&)) {
  constexpr int kDraws = 20'000;
  const std::vector logits = {std::log(0.1F), std::log(0.4F), std::log(0.2F), std::log(0.3F)};
  Sampling sampling = kPlain;
  change(sampling);
  Sampler sampler(sampling);
  std::vector<float> found(logits.size());
  for (int draw = 0; draw < kDraws; ++draw) {
    found[sampler.sample(logits)] += 1.0F / kDraws;
  }
  return found;
}

auto near(const std::vector<float>& expected) {
  return Pointwise(FloatNear(0.012F), expected);
}

TEST(Sampler, DrawsByTheProbabilitiesThatEachStepLeaves) {
  EXPECT_THAT(shares([](Sampling&) {}), near({0.1, 0.4, 0.2, 0.3}));
  EXPECT_THAT(shares([](Sampling& s) { s.temperature = 0; }), near({0, 1, 0, 0}));
  EXPECT_THAT(shares([](Sampling& s) { s.temperature = 1e-30; }), near({0, 1, 0, 0}));
  EXPECT_THAT(shares([](Sampling& s) { s.temperature = 0.5; }), near({0.033, 0.533, 0.133, 0.3}));
  EXPECT_THAT(shares([](Sampling& s) { s.top_k = 2; }), near({0, 0.571, 0, 0.429}));
  EXPECT_THAT(shares([](Sampling& s) { s.top_k = 9; }), near({0.1, 0.4, 0.2, 0.3}));
  EXPECT_THAT(shares([](Sampling& s) { s.top_p = 0.75; }), near({0, 0.444, 0.222, 0.333}));
  EXPECT_THAT(shares([](Sampling& s) { s.top_p = 0; }), near({0, 1, 0, 0}));
  EXPECT_THAT(shares([](Sampling& s) { s.min_p = 0.6; }), near({0, 0.571, 0, 0.429}));
  EXPECT_THAT(shares([](Sampling& s) { s.min_p = 1; }), near({0, 1, 0, 0}));
}

TEST(Sampler, TakesTopPOfWhatTopKLeftAndBeforeMinP) {
  const auto after_top_k = [](Sampling& sampling) {
    sampling.top_k = 3;
    sampling.top_p = 0.75;
  };
  EXPECT_THAT(shares(after_top_k), near({0, 0.571, 0, 0.429}));
  const auto before_min_p = [](Sampling& sampling) {
    sampling.top_p = 0.5;
    sampling.min_p = 0.6;
  };
  EXPECT_THAT(shares(before_min_p), near({0, 0.571, 0, 0.429}));
}

TEST(Sampler, FindsTheLikeliestOfALargeVocabulary) {
  const Tensor random = random_tensor({262'144}, 1);
  const std::span<const float> logits = random.values<float>();
  Sampling sampling = kPlain;
  sampling.top_k = 5;
  Sampler sampler(sampling);
  std::set<int64_t> ranks;
  for (int draw = 0; draw < 60; ++draw) {
    const float drawn = logits[sampler.sample(logits)];
    ranks.insert(std::ranges::count_if(logits, [&](float logit) { return logit > drawn; }));
  }
  EXPECT_THAT(ranks, testing::ElementsAre(0, 1, 2, 3, 4));
}

TEST(Sampler, TakesTheFirstOfEqualLogitsWhenGreedy) {
  EXPECT_EQ(Sampler({.temperature = 0}).sample(std::vector<float>{1, 3, 2, 3, 3}), 1);
}

TEST(Sampler, PenalizesEachRecentTokenOnce) {
  Sampler sampler({.repeat_penalty = 2, .repeat_window = 3, .temperature = 0});
  EXPECT_EQ(sampler.sample(std::vector<float>{3, 2}, Tokens{0}), 1);
  EXPECT_EQ(sampler.sample(std::vector<float>{-2, -3}, Tokens{0}), 1);
  EXPECT_EQ(sampler.sample(std::vector<float>{5, 2}, Tokens{0, 0, 0}), 0);
  EXPECT_EQ(sampler.sample(std::vector<float>{3, 2, 0}, Tokens{0, 2, 2, 2}), 0);
}

TEST(Sampler, RepeatsItselfFromTheSeedThatItChose) {
  const std::vector<float> logits(100);
  Sampler first;
  Sampler second({.seed = first.seed()});
  for (int draw = 0; draw < 20; ++draw) {
    EXPECT_EQ(first.sample(logits), second.sample(logits));
  }
}

TEST(Sampler, RefusesSettingsAndLogitsThatMeanNothing) {
  const auto refuses = [](const Sampling& sampling, std::vector<float> logits, const char* text) {
    return fails([&] { Sampler(sampling).sample(logits); }, ErrorCode::bad_argument, text);
  };
  EXPECT_TRUE(refuses({.temperature = -1}, {0}, "temperature"));
  EXPECT_TRUE(refuses({.temperature = NAN}, {0}, "temperature"));
  EXPECT_TRUE(refuses({.top_p = 1.5}, {0}, "top-p"));
  EXPECT_TRUE(refuses({.min_p = -0.5}, {0}, "min-p"));
  EXPECT_TRUE(refuses({.repeat_penalty = 0}, {0}, "penalty"));
  EXPECT_TRUE(refuses({}, {0, NAN}, "token 1 is nan"));
  EXPECT_TRUE(refuses({}, {-INFINITY}, "no token"));
  EXPECT_TRUE(refuses({}, {}, "no token"));
}

}  // namespace
}  // namespace trivet::test

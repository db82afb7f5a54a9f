#include <array>
#include <cmath>
#include <utility>

#include "support/expect.h"
#include "text/toy.h"
#include "trivet/trivet.h"

namespace trivet::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class CLanguageModel : public testing::Test {
 public:
  void SetUp() override {
    const std::vector<std::byte> file = toy_program({"▁a", "▁b", "▁c"}).to_bytes();
    trivet_program* program = nullptr;
    ASSERT_EQ(trivet_load_memory(file.data(), file.size(), nullptr, &program), TRIVET_OK);
    ASSERT_EQ(trivet_language_model_create(program, 8, nullptr, &model), TRIVET_OK);
    ASSERT_EQ(trivet_language_model_tokenizer(model, &tokenizer), TRIVET_OK);
    trivet_program_free(program);
  }

  void TearDown() override {
    trivet_language_model_free(model);
    trivet_tokenizer_free(tokenizer);
  }

  trivet_language_model* model = nullptr;
  trivet_tokenizer* tokenizer = nullptr;
};

TEST_F(CLanguageModel, EncodesAndDecodesIntoArraysThatFit) {
  constexpr uint32_t kFlags = TRIVET_TEXT_BOS | TRIVET_TEXT_CONTROL;
  std::array<int32_t, 4> tokens{};
  size_t count = 0;
  EXPECT_EQ(trivet_tokenizer_encode(tokenizer, "a b</s>", 7, kFlags, nullptr, 0, &count),
            TRIVET_OK);
  EXPECT_EQ(count, 4);
  EXPECT_EQ(trivet_tokenizer_encode(tokenizer, "a b</s>", 7, kFlags, tokens.data(), 3, &count),
            TRIVET_LIMIT);
  EXPECT_EQ(trivet_tokenizer_encode(tokenizer, "a b</s>", 7, kFlags, tokens.data(), 4, &count),
            TRIVET_OK);
  EXPECT_THAT(tokens, ElementsAre(kBos, kFirstWord, kFirstWord + 1, kEos));
  EXPECT_TRUE(trivet_tokenizer_ends_generation(tokenizer, kEos));
  EXPECT_FALSE(trivet_tokenizer_ends_generation(tokenizer, -1));

  std::string text(8, '.');
  EXPECT_EQ(trivet_tokenizer_decode(tokenizer, tokens.data(), 4, 0, text.data(), 8, &count),
            TRIVET_OK);
  EXPECT_EQ(text.substr(0, count), "a b");
}

TEST_F(CLanguageModel, GivesLogitsAndRewinds) {
  const std::array tokens = {kBos, kFirstWord, kFirstWord + 1};
  const size_t width = trivet_language_model_vocabulary_size(model);
  const float* logits = nullptr;
  ASSERT_EQ(trivet_language_model_feed(model, nullptr, tokens.data(), 3, 2, &logits), TRIVET_OK);
  EXPECT_EQ(logits[kFirstWord + 1], 10);
  EXPECT_EQ(logits[width + kFirstWord + 2], 10);

  EXPECT_EQ(trivet_language_model_rewind(model, 4), TRIVET_BAD_ARGUMENT);
  EXPECT_EQ(trivet_language_model_rewind(model, 1), TRIVET_OK);
  size_t count = 0;
  EXPECT_EQ(*trivet_language_model_tokens(model, &count), kBos);
  EXPECT_EQ(count, 1);
}

TEST_F(CLanguageModel, GeneratesAfterItsHandleIsFreed) {
  const char* stop = "c a";
  const trivet_generation_options options = {
      .size = sizeof(options), .stop = &stop, .stop_count = 1};
  trivet_generation* generation = nullptr;
  ASSERT_EQ(trivet_generation_create(model, nullptr, 0, &options, &generation), TRIVET_OK);
  trivet_language_model_free(std::exchange(model, nullptr));

  const trivet_generation_state* state = trivet_generation_get_state(generation);
  std::vector<std::string> pieces;
  while (state->finish == TRIVET_FINISH_NONE && trivet_generation_step(generation) == TRIVET_OK) {
    pieces.emplace_back(state->piece, state->piece_bytes);
  }
  EXPECT_THAT(pieces, ElementsAre("a", " b", " ", ""));
  EXPECT_EQ(std::string(state->text, state->text_bytes), "a b ");
  EXPECT_EQ(state->finish, TRIVET_FINISH_STOP_STRING);
  EXPECT_EQ(state->token_count, 4);
  trivet_generation_free(generation);
}

TEST_F(CLanguageModel, SamplesWithARandomSeedUnlessItIsGivenOne) {
  const auto seed_for = [&](uint64_t seed) {
    const trivet_generation_options options = {
        .size = sizeof(options), .temperature = 1, .seed = seed};
    trivet_generation* generation = nullptr;
    EXPECT_EQ(trivet_generation_create(model, nullptr, 0, &options, &generation), TRIVET_OK);
    seed = trivet_generation_get_state(generation)->seed;
    trivet_generation_free(generation);
    return seed;
  };
  EXPECT_EQ(seed_for(7), 7);
  EXPECT_NE(seed_for(0), seed_for(0));
}

TEST_F(CLanguageModel, MeasuresPerplexity) {
  const std::string text = "a b c a b c a b";
  double value = 0;
  ASSERT_EQ(trivet_perplexity(model, text.data(), text.size(), nullptr, &value, nullptr),
            TRIVET_OK);
  EXPECT_NEAR(value, 1 + ((kFirstWord + 2) * std::exp(-10.0)), 1e-6);
  EXPECT_EQ(trivet_perplexity(model, "a", 1, nullptr, &value, nullptr), TRIVET_BAD_ARGUMENT);
  EXPECT_THAT(trivet_last_error(), HasSubstr("has 2 tokens, but one chunk takes 8"));
  const trivet_perplexity_options late = {.size = sizeof(late), .timeout = 1e-9};
  EXPECT_EQ(trivet_perplexity(model, text.data(), text.size(), &late, &value, nullptr),
            TRIVET_TIMEOUT);
}

TEST_F(CLanguageModel, RefusesNull) {
  size_t count = 0;
  EXPECT_EQ(trivet_tokenizer_encode(nullptr, "", 0, 0, nullptr, 0, &count), TRIVET_BAD_ARGUMENT);
  EXPECT_EQ(trivet_language_model_feed(model, nullptr, nullptr, 1, 1, nullptr),
            TRIVET_BAD_ARGUMENT);
  EXPECT_EQ(trivet_generation_step(nullptr), TRIVET_BAD_ARGUMENT);
  EXPECT_EQ(trivet_tokenizer_load(nullptr, nullptr), TRIVET_BAD_ARGUMENT);
}

}  // namespace
}  // namespace trivet::test

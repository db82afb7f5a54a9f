#include "trivet/generation.h"

#include "support/expect.h"
#include "text/toy.h"

namespace trivet::test {
namespace {

using testing::ElementsAre;
using Texts = std::vector<std::string>;

constexpr Sampling kGreedy = {.temperature = 0};

struct Outcome {
  Texts pieces;  // of each step
  Finish finish;
};

// From a model that says these words in turn.
Outcome say(const Texts& words, const Texts& stop = {}, size_t context = 0) {
  LanguageModel model(toy_program(words), {.context = context});
  Generation generation(model, "", {words.size(), kGreedy, stop});
  Texts pieces;
  while (!generation.finish()) {
    pieces.emplace_back(generation.step());
  }
  return {pieces, *generation.finish()};
}

TEST(Generation, DropsTheSpaceBeforeATextButNotWithinOne) {
  EXPECT_THAT(say({"▁a", "▁b"}).pieces, ElementsAre("a", " b"));
  LanguageModel model(toy_program({"▁a", "▁b"}));
  EXPECT_EQ(Generation(model, "a", {.sampling = kGreedy}).step(), " b");
}

TEST(Generation, GivesWholeCharacters) {
  EXPECT_THAT(say({"a\xf0\x9f", "\xa6", "\x99\xc3", "\xa9"}).pieces,
              ElementsAre("a", "", "🦙", "é"));
  EXPECT_THAT(say({"\xc3", "a", "\x80", "\xe2"}).pieces,
              ElementsAre("", "\uFFFDa", "\uFFFD", "\uFFFD"));
}

TEST(Generation, NeverGivesAPartOfAStopString) {
  const Outcome outcome = say({"a<", "en", "d>b", "c"}, {"<end>"});
  EXPECT_THAT(outcome.pieces, ElementsAre("a", "", ""));
  EXPECT_EQ(outcome.finish, Finish::stop_string);
  EXPECT_THAT(say({"x\xc3", "\xa9y"}, {"é"}).pieces, ElementsAre("x", ""));
  EXPECT_THAT(say({"a", "aa", "ab"}, {"aab"}).pieces, ElementsAre("", "a", "a"));
}

TEST(Generation, GivesWhatProvesNoStopString) {
  EXPECT_THAT(say({"a<", "en", "x", "<e"}, {"<end>"}).pieces, ElementsAre("a", "", "<enx", "<e"));
}

TEST(Generation, StopsAtTheStringThatEndsFirst) {
  EXPECT_THAT(say({"abc"}, {"abc", "b"}).pieces, ElementsAre("a"));
}

TEST(Generation, StopsOnAnEndTokenThatTheFileDoesNotName) {
  const Outcome outcome = say({"a", "<|eot_id|>", "b"});
  EXPECT_THAT(outcome.pieces, ElementsAre("a", ""));
  EXPECT_EQ(outcome.finish, Finish::end_token);
}

TEST(Generation, StopsWhenTheContextIsFull) {
  const Outcome outcome = say({"a", "b", "c", "d"}, {}, 3);
  EXPECT_THAT(outcome.pieces, ElementsAre("a", "b"));
  EXPECT_EQ(outcome.finish, Finish::context_full);

  LanguageModel model(toy_program({"a"}), {.context = 3});
  EXPECT_EQ(Generation(model, Tokens(3)).finish(), Finish::context_full);
  EXPECT_EQ(Generation(model, Tokens(1), {.max_tokens = 0}).finish(), Finish::max_tokens);
  EXPECT_TRUE(fails([&] { Generation(model, Tokens(4)); }, ErrorCode::limit, "has 4 tokens"));
}

TEST(Generation, ReadsALongPromptInStepsAndOnlyOnce) {
  LanguageModel model(toy_program({"a", "b"}));
  Tokens prompt(kTokensPerRun + 5, kFirstWord);
  Generation first(model, prompt, {.sampling = kGreedy});
  EXPECT_EQ(first.step(), "");
  EXPECT_EQ(first.step(), "b");

  prompt[kTokensPerRun] = kBos;
  Generation second(model, prompt, {.sampling = kGreedy});
  EXPECT_EQ(second.step(), "b");
  EXPECT_EQ(second.statistics().reused_tokens, kTokensPerRun);
  EXPECT_EQ(second.statistics().prompt_tokens, 5);
  EXPECT_THAT(model.tokens(), testing::ElementsAreArray(prompt));
}

TEST(Generation, LeavesTheTokensAsTheyWereWhenCancelled) {
  LanguageModel model(toy_program({"a", "b"}));
  std::stop_source source;
  Generation generation(model, "", {.sampling = kGreedy, .run = {.stop = source.get_token()}});
  generation.step();
  source.request_stop();
  EXPECT_TRUE(fails([&] { generation.step(); }, ErrorCode::cancelled, ""));
  EXPECT_EQ(generation.text(), "a");
  EXPECT_THAT(model.tokens(), ElementsAre(kBos));
}

TEST(Generation, RefusesAStopStringThatIsNoText) {
  for (const char* stop : {"", "\xc3"}) {
    EXPECT_TRUE(fails([&] { say({"a"}, {stop}); }, ErrorCode::bad_argument, "stop string"));
  }
}

}  // namespace
}  // namespace trivet::test

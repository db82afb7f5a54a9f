#include "runtime/allocations.h"

#include <cstdlib>

#include "support/expect.h"
#include "text/toy.h"
#include "trivet/compile.h"
#include "trivet/generation.h"

namespace trivet::test {
namespace {

void expect_steady(const Program& program) {
  LanguageModel model(program, {.executor = {.threads = 2}});
  Generation generation(model, "Once upon a time",
                        {.max_tokens = 100,
                         .sampling = {.repeat_penalty = 1.1F, .seed = 1},
                         .stop = {"a string that never comes"}});
  generation.step();
  generation.step();
  const size_t binds = model.executor().statistics().binds;
  const int64_t before = allocations;
  while (!generation.finish()) {
    generation.step();
  }
  EXPECT_EQ(allocations - before, 0);
  EXPECT_EQ(model.executor().statistics().binds, binds);
  EXPECT_EQ(generation.finish(), Finish::max_tokens);
}

TEST(Decoding, AllocatesNothing) {
  expect_steady(toy_program({"▁a", "▁string▁that", "\xc3", "\xa9"}));
}

TEST(Decoding, AllocatesNothingInATrainedModel) {
  const char* corpus = std::getenv("TRIVET_CORPUS");
  if (corpus == nullptr) {
    GTEST_SKIP() << "TRIVET_CORPUS does not name the corpus";
  }
  expect_steady(compile(std::filesystem::path(corpus) / "stories260K/stories260Ktok512.gguf"));
}

}  // namespace
}  // namespace trivet::test

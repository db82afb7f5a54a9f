// Replays every input on which the fuzzer once found a fault. Each is named after that fault.
#include <unistd.h>

#include "base/file.h"
#include "fuzz/targets.h"
#include "support/expect.h"

namespace trivet::fuzz {
namespace {

struct Finding {
  const Target* target;
  std::filesystem::path file;

  friend void PrintTo(const Finding& finding, std::ostream* out) {
    *out << finding.target->name << "/" << finding.file.filename().string();
  }
};

std::vector<Finding> findings() {
  std::vector<Finding> found;
  for (const Target& target : kTargets) {
    std::error_code none_yet;
    const auto folder = std::filesystem::path(TRIVET_FINDINGS) / target.name;
    for (const auto& entry : std::filesystem::directory_iterator(folder, none_yet)) {
      found.push_back({&target, entry.path()});
    }
  }
  std::ranges::sort(found, {}, &Finding::file);
  return found;
}

class Findings : public testing::TestWithParam<Finding> {};

TEST_P(Findings, RunOrAreRefusedInOneLine) {
  lower_limits();
  const SharedBytes file = map_file(GetParam().file);
  // On the heap, a sanitiser knows where they end.
  const std::vector bytes(file.bytes.begin(), file.bytes.end());
  try {
    GetParam().target->feed(bytes);
  } catch (const Error& error) {
    EXPECT_THAT(error.what(), testing::MatchesRegex("[^\n]+"));
  }
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Findings, testing::ValuesIn(findings()));

TEST(Fuzz, TheHostsSeedIsAWholeConversation) {
  const std::string path = testing::TempDir() + "replies-" + std::to_string(getpid());
  record_replies(path);
  EXPECT_TRUE(
      test::fails([&] { feed_host(map_file(path).bytes); }, ErrorCode::bad_argument, "index 9"));
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace trivet::fuzz

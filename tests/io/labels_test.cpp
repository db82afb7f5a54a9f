#include "io/labels.h"

#include "files.h"

namespace trivet::test {
namespace {

using namespace std::string_view_literals;
using testing::ElementsAre;

std::vector<std::string> labels(std::string_view file, size_t count) {
  return io::read_labels(bytes_of(file), count);
}

TEST(Labels, AreTheSameHoweverTheFileWasSaved) {
  for (const std::string_view file : {
           "cat\nsea lion\né"sv,
           "cat\r\nsea lion\r\né\r\n"sv,
           "cat\rsea lion\ré\r"sv,
           "\uFEFFcat\nsea lion\né\n\n\n"sv,
           " cat\t\n\nsea lion \n\né\n"sv,
           "\xff\xfe\x63\0a\0t\0\n\0s\0e\0a\0 \0l\0i\0o\0n\0\n\0\xe9\0"sv,
           "n02121620 cat\nn02077923 sea lion\nn00000000\té\n"sv,
           "[\"cat\",\r\n \"sea lion\",\r\n \"\\u00e9\"]\r\n"sv,
           "0 cat\n1  sea lion\n2\té\n"sv,
           "2: é\n0: cat\n1: sea lion\n"sv,
           "1,cat\n2,sea lion\n3,é\n"sv,
           "Background\ncat\nsea lion\né\n"sv,
           "0:background\n1:cat\n2:sea lion\n3:é\n"sv,
           "dummy\nn02121620 cat\nn02077923 sea lion\nn00000000 é\n"sv,
       }) {
    EXPECT_THAT(labels(file, 3), ElementsAre("cat", "sea lion", "é")) << file;
  }
}

TEST(Labels, KeepNumbersThatAreNames) {
  EXPECT_THAT(labels("1\n0\n", 2), ElementsAre("1", "0"));
  EXPECT_THAT(labels("50 km/h\n30 km/h\n", 2), ElementsAre("50 km/h", "30 km/h"));
  EXPECT_THAT(labels("1 star\n2 stars\n", 2), ElementsAre("1 star", "2 stars"));
  EXPECT_THAT(labels("0.5 l\n1.5 l\n", 2), ElementsAre("0.5 l", "1.5 l"));
}

TEST(Labels, KeepABackgroundOrABlankThatTheModelScores) {
  EXPECT_THAT(labels("background\ncat\n", 2), ElementsAre("background", "cat"));
  EXPECT_THAT(labels("cat\n\ndog\n", 3), ElementsAre("cat", "", "dog"));
}

TEST(Labels, MustBeAsManyAsTheScores) {
  EXPECT_TRUE(fails([] { labels("a\nb\nc\n", 2); }, ErrorCode::bad_argument, "3 labels for 2"));
  EXPECT_TRUE(fails([] { labels("a\nb\n", 3); }, ErrorCode::bad_argument, "background"));
  EXPECT_TRUE(fails([] { labels("\n\n", 2); }, ErrorCode::malformed, "no labels"));
}

TEST(Labels, MustBeText) {
  EXPECT_TRUE(fails([] { labels("a\ncaf\xe9\n", 2); }, ErrorCode::malformed, "line 2"));
  EXPECT_TRUE(fails([] { labels("a\0\n\0b\0"sv, 2); }, ErrorCode::malformed, "line 1"));
}

}  // namespace
}  // namespace trivet::test

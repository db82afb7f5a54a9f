#include "text/list.h"

#include "base/utf8.h"
#include "support/expect.h"

namespace trivet::test {
namespace {

using std::string_literals::operator""s;

TEST(List, KeepsAnyBytesAsText) {
  const std::vector<std::string> elements = {"", "é", "a\nb", "\\x41", "\\", "\0"s, "\xe2\x82", ""};
  std::string list;
  for (const std::string& element : elements) {
    text::append_element(list, element);
  }
  EXPECT_EQ(valid_length(list), list.size());
  EXPECT_EQ(list.find('\0'), std::string::npos);
  std::vector<std::string> found;
  for (std::string_view rest = list; !rest.empty();) {
    found.push_back(text::take_element(rest));
  }
  EXPECT_EQ(found, elements);
}

TEST(List, RefusesABrokenEscape) {
  for (std::string_view list : {"a\\", "\\x4\n", "\\n00\n", "\\xzz\n"}) {
    EXPECT_TRUE(fails([&] { text::take_element(list); }, ErrorCode::malformed, "\\xNN"));
  }
}

}  // namespace
}  // namespace trivet::test

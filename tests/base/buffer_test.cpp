#include "trivet/buffer.h"

#include "support/expect.h"

namespace trivet::test {
namespace {

TEST(Buffer, APartKnowsItsPlaceInTheWhole) {
  const Buffer whole = Buffer::shared(100);
  const Buffer part = whole.part(10, 50).part(5, 20);
  EXPECT_EQ(part.data(), whole.data() + 15);
  EXPECT_EQ(part.size(), 20);
  EXPECT_EQ(part.whole().data(), whole.data());
  EXPECT_EQ(part.whole().size(), 100);
  part.data()[0] = std::byte{7};
  EXPECT_EQ(Buffer::map(part.descriptor(), Access::read, part.offset()).data()[0], std::byte{7});
}

TEST(Buffer, HasNoPartBeyondItsEnd) {
  const Buffer part = Buffer::shared(100).part(10, 50);
  EXPECT_EQ(part.part(50, 0).size(), 0);
  EXPECT_TRUE(fails([&] { part.part(40, 11); }, ErrorCode::bad_argument, "has 50 bytes"));
  EXPECT_TRUE(fails([&] { part.part(1, SIZE_MAX); }, ErrorCode::bad_argument, "has 50 bytes"));
}

}  // namespace
}  // namespace trivet::test

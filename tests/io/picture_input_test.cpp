// Decoding and filtering are compared with Pillow's in tests/python/test_command_pictures.py.

#include "io/picture_input.h"

#include "files.h"

namespace trivet::test {
namespace {

using enum DataType;

// Two pixels side by side.
Tensor input(DataType dtype, const Dims& shape, const ImageOptions& options = {}) {
  return io::picture_input(bytes_of(bmp_file(2, 1, {0, 51, 102, 153, 204, 255})), dtype, shape,
                           options);
}

testing::AssertionResult refused(DataType dtype, const Dims& shape, const std::string& text,
                                 const ImageOptions& options = {}) {
  return fails([&] { input(dtype, shape, options); }, ErrorCode::bad_argument, text);
}

TEST(PictureInput, TakesItsLayoutFromTheShape) {
  EXPECT_TRUE(matches(input(u8, {1, 3, 1, 2}),
                      Tensor::from<uint8_t>({1, 3, 1, 2}, {0, 153, 51, 204, 102, 255})));
  EXPECT_TRUE(matches(input(u8, {1, 1, 2, 3}),
                      Tensor::from<uint8_t>({1, 1, 2, 3}, {0, 51, 102, 153, 204, 255})));
  EXPECT_TRUE(matches(input(u8, {4, 1, 2}),
                      Tensor::from<uint8_t>({4, 1, 2}, {0, 153, 51, 204, 102, 255, 255, 255})));
}

TEST(PictureInput, IsFromZeroToOneForFloats) {
  EXPECT_TRUE(
      matches(input(f32, {1, 2, 3}), Tensor::from<float>({1, 2, 3}, {0, .2, .4, .6, .8, 1})));
}

TEST(PictureInput, IsNormalisedInTheModelsOrderOfChannels) {
  const ImageOptions options{.scale = 2, .mean = {4, 2, 0}, .std = {2}, .bgr = true};
  EXPECT_TRUE(matches(input(f32, {1, 2, 3}, options),
                      Tensor::from<float>({1, 2, 3}, {100, 50, 0, 253, 203, 153})));
}

TEST(PictureInput, SettlesFreeSizes) {
  const Dim free = Dim::unknown();
  EXPECT_EQ(input(f32, {free, 3, free, free}).shape(), (Shape{1, 3, 1, 2}));
  EXPECT_EQ(input(f32, {free, 3, 8, free}).shape(), (Shape{1, 3, 8, 16}));
  EXPECT_EQ(input(f32, {free, free, 8, 1}).shape(), (Shape{1, 4, 8, 1}));
  EXPECT_EQ(input(f32, {free, 28, 28}).shape(), (Shape{1, 28, 28}));
}

TEST(PictureInput, IsRefusedByInputsThatAreNotPictures) {
  const Dim free = Dim::unknown();
  EXPECT_TRUE(refused(f32, {1, 784}, "[1, 784]"));
  EXPECT_TRUE(refused(f32, {1, 64, 7, 7}, "channels"));
  EXPECT_TRUE(refused(f32, {free, free, free, free}, "--shape"));
  EXPECT_TRUE(refused(f32, {8, 3, 5, 5}, "batch"));
}

TEST(PictureInput, RefusesOptionsThatDoNotFit) {
  EXPECT_TRUE(refused(f32, {1, 2, 3}, "2 means", {.mean = {1, 2}}));
  EXPECT_TRUE(refused(f32, {1, 2, 3}, "cannot be 0", {.std = {1, 0, 1}}));
  EXPECT_TRUE(refused(i8, {1, 2, 3}, "153"));
  EXPECT_EQ(input(i8, {1, 2, 3}, {.mean = {128}}).values<int8_t>()[5], 127);
}

TEST(PictureInput, RefusesAHugePictureBeforeDecodingIt) {
  std::string file = bmp_file(1, 1, {0, 0, 0});
  file.replace(18, 8, little_endian<uint32_t>({20000, 20000}));
  EXPECT_TRUE(fails([&] { io::picture_input(bytes_of(file), f32, {3, 8, 8}, {}); },
                    ErrorCode::limit, "20000 by 20000"));
}

}  // namespace
}  // namespace trivet::test

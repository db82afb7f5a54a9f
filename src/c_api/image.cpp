#include "trivet/image.h"

#include "c_api/boundary.h"
#include "c_api/program.h"
#include "program/find_name.h"

struct trivet_image_converter {  // NOLINT(readability-identifier-naming)
  std::string name;
  trivet::DataType dtype;
  trivet::ImageConverter converter;
};

namespace {

using trivet::c_api::array;
using trivet::c_api::guarded;
using trivet::c_api::present;
using trivet::c_api::read_enum;

static_assert(TRIVET_PIXEL_RGBA16 == static_cast<int>(trivet::PixelFormat::rgba16));

trivet::ImageOptions read_image_options(const trivet_image_options* options) {
  const trivet_image_options given = trivet::c_api::read_options(options);
  const std::span mean = array(given.mean, given.mean_count, "mean");
  const std::span deviation = array(given.std, given.std_count, "std");
  return {.scale = given.scale != 0 ? std::optional(given.scale) : std::nullopt,
          .mean = {mean.begin(), mean.end()},
          .std = {deviation.begin(), deviation.end()},
          .bgr = given.bgr,
          .fit = read_enum(given.fit, trivet::Fit::top_left, "trivet_fit"),
          .padding = given.padding};
}

trivet::Image read_image(const trivet_image* image) {
  const trivet_image& given = *present(image, "image");
  return {
      .format = read_enum(given.format, trivet::PixelFormat::rgba16, "trivet_pixel_format"),
      .width = given.width,
      .height = given.height,
      .pixels = array(static_cast<const std::byte*>(given.pixels), given.bytes, "pixels"),
      .stride = given.stride,
      .chroma = array(static_cast<const std::byte*>(given.chroma), given.chroma_bytes, "chroma"),
      .chroma_stride = given.chroma_stride,
      .encoding =
          read_enum(given.encoding, trivet::YuvEncoding::bt709_full, "trivet_yuv_encoding")};
}

}  // namespace

trivet_status trivet_image_converter_create(const trivet_program* program, const char* entry_point,
                                            const char* input, const trivet_image_options* options,
                                            trivet_image_converter** converter) {
  return trivet::c_api::create(converter, "converter", [&] {
    const std::vector<trivet::TensorInfo>& infos =
        present(program, "program")->program.entry_point(entry_point ? entry_point : "").inputs;
    const char* first = infos.empty() ? "" : infos.front().name.c_str();
    const trivet::TensorInfo& info = infos[find_name(infos, input ? input : first, "input")];
    return trivet_image_converter{info.name, info.dtype,
                                  trivet::ImageConverter(info, read_image_options(options))};
  });
}

void trivet_image_converter_free(trivet_image_converter* converter) {
  delete converter;
}

trivet_status trivet_image_describe(trivet_image_converter* converter, const trivet_image* image,
                                    trivet_tensor* input) {
  return guarded([&] {
    const trivet::Shape& shape =
        present(converter, "converter")->converter.shape_for(read_image(image));
    *present(input, "input") = {.name = converter->name.c_str(),
                                .dtype = static_cast<trivet_dtype>(converter->dtype),
                                .rank = shape.size(),
                                .shape = shape.data(),
                                .bytes = trivet::element_count(shape) * size_of(converter->dtype)};
  });
}

trivet_status trivet_image_convert(trivet_image_converter* converter, const trivet_image* image,
                                   void* data, size_t bytes, trivet_image_area* area) {
  return guarded([&] {
    const std::span input(static_cast<std::byte*>(present(data, "data")), bytes);
    const trivet::ImageArea found =
        present(converter, "converter")->converter.convert(read_image(image), input);
    if (area != nullptr) {
      *area = {found.left, found.top, found.width, found.height};
    }
  });
}

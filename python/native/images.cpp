#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"
#include "base/error.h"
#include "module.h"
#include "objects.h"
#include "operators.h"
#include "trivet/image.h"

namespace trivet::python {
namespace {

struct Converter {
  DataType dtype;
  ImageConverter converter;
};

// The enumerators' numbers are their places in the lists of python/trivet/_image.py.
void make_converter(Converter* self, nb::handle dtype, nb::handle shape, nb::handle quantization,
                    std::optional<double> scale, std::vector<double> mean,
                    std::vector<double> deviation, bool bgr, uint8_t fit, double padding) {
  TensorInfo input{.dtype = from_dtype(dtype), .shape = from_sizes(shape)};
  if (!quantization.is_none()) {
    input.quantization = from_quantization(quantization);
  }
  const ImageOptions options{scale, std::move(mean), std::move(deviation), bgr, Fit{fit}, padding};
  new (self) Converter{input.dtype, ImageConverter(input, options)};
}

ImageArea convert_into(Converter& self, const Image& image, Tensor& input) {
  const Shape& shape = self.converter.shape_for(image);
  const auto inner = [](const Shape& sizes) {  // so that one item of a batch will do
    return Shape(std::ranges::find_if(sizes, [](int64_t size) { return size != 1; }), sizes.end());
  };
  if (input.dtype() != self.dtype || inner(input.shape()) != inner(shape)) {
    fail(ErrorCode::bad_argument, "the image gives {}{}, but `out` is {}{}", name_of(self.dtype),
         to_string(shape), name_of(input.dtype()), to_string(input.shape()));
  }
  return self.converter.convert(image, {input.data(), input.byte_size()});
}

nb::tuple convert(Converter& self, nb::handle bytes, uint8_t format, int64_t width, int64_t height,
                  int64_t stride, uint8_t encoding, nb::handle out) {
  const BorrowedArray pixels = borrow_array(bytes);
  const Image image{.format = PixelFormat{format},
                    .width = width,
                    .height = height,
                    .pixels = {pixels.tensor.data(), pixels.tensor.byte_size()},
                    .stride = stride,
                    .encoding = YuvEncoding{encoding}};
  const bool is_new = out.is_none();
  Tensor input = is_new ? Tensor() : share_array(out, Access::read_write);
  const ImageArea area = without_gil([&] {
    return is_new ? self.converter.convert(image, input) : convert_into(self, image, input);
  });
  return nb::make_tuple(to_array(std::move(input)),
                        nb::make_tuple(area.left, area.top, area.width, area.height));
}

}  // namespace

void define_images(nb::module_& module) {
  const nb::arg given;
  nb::class_<Converter>(module, "ImageConverter")
      .def("__init__", make_converter, given, nb::arg().none(), nb::arg().none(), nb::arg().none(),
           given, given, given, given, given)
      .def("convert", convert, given, given, given, given, given, given, nb::arg().none());
}

}  // namespace trivet::python

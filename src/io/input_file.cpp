#include "io/input_file.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/checked.h"
#include "base/failed_download.h"
#include "import/onnx/tensor_file.h"
#include "io/conversion.h"
#include "io/npy.h"
#include "io/npz.h"
#include "io/picture.h"

namespace trivet::io {
namespace {

// Were any file taken for raw bytes, a text or a sound of a fitting length would run in silence.
constexpr std::array<std::string_view, 4> kRawExtensions = {".raw", ".bin", ".dat", ""};

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

std::vector<InputData> read_archive(Bytes file) {
  std::vector<InputData> arrays;
  for (auto& [name, tensor] : read_npz(file)) {
    arrays.push_back({.name = std::move(name), .archived = true, .content = std::move(tensor)});
  }
  if (arrays.empty()) {
    fail(ErrorCode::bad_argument, "the .npz file holds no arrays");
  }
  return arrays;
}

std::vector<InputData> read_content(const SharedBytes& file, std::string_view extension) {
  if (file.bytes.empty()) {
    fail(ErrorCode::malformed, "the file is empty");
  }
  refuse_failed_download(file.bytes);
  if (is_npy(file.bytes)) {
    return {{.content = read_npy(file.bytes)}};
  }
  if (is_zip(file.bytes)) {
    return read_archive(file.bytes);
  }
  if (is_picture(file.bytes)) {
    return {{.content = PictureFile{file}}};
  }
  if (extension == ".pb") {
    const NamedTensor named = onnx::read_tensor_proto(file);
    return {{.name = named.name, .content = named.tensor.clone()}};
  }
  if (std::ranges::count(kRawExtensions, extension) > 0) {
    return {{.content = RawFile{file}}};
  }
  fail(ErrorCode::malformed,
       "not a .npy, .npz, JPEG, PNG or BMP file (an ONNX tensor's name ends in .pb, and that of "
       "raw bytes in .raw, .bin or .dat)");
}

Tensor raw_input(Bytes file, DataType dtype, const Dims& dims) {
  const auto free_sizes = std::ranges::count(dims, false, &Dim::is_known);
  if (free_sizes > 1) {
    fail(ErrorCode::bad_argument, "raw bytes cannot settle the free sizes of {}; give --shape",
         to_string(dims));
  }
  int64_t step = size_of(dtype);
  for (const Dim& size : dims) {
    step = checked_multiply(step, size.is_known() ? size.value() : 1);
  }
  const int64_t length = std::ssize(file);
  if (free_sizes == 0 ? length != step : step == 0 || length % step != 0) {
    fail(ErrorCode::bad_argument, "{}{} takes {}{} bytes, but the file has {}", name_of(dtype),
         to_string(dims), free_sizes == 0 ? "" : "a multiple of ", step, length);
  }
  Shape shape;
  for (const Dim& size : dims) {
    shape.push_back(size.is_known() ? size.value() : length / step);
  }
  return Tensor::borrow(dtype, std::move(shape), file.data()).clone();
}

}  // namespace

std::vector<InputData> read_input_file(const std::filesystem::path& path) {
  const SharedBytes file = map_file(path);
  return with_context([&] { return fmt::format("'{}'", path.string()); },
                      [&] { return read_content(file, lower_case(path.extension())); });
}

Tensor make_input(const InputData& data, const ValueType& input, const ImageOptions& options) {
  if (const auto* tensor = std::get_if<Tensor>(&data.content)) {
    return convert_input(*tensor, input.dtype);
  }
  if (!input.shape) {
    fail(ErrorCode::bad_argument, "the model does not state its shape; give --shape");
  }
  if (const auto* picture = std::get_if<PictureFile>(&data.content)) {
    return picture_input(picture->bytes, input.dtype, *input.shape, options,
                         input.quantization.get());
  }
  return raw_input(std::get<RawFile>(data.content).bytes, input.dtype, *input.shape);
}

}  // namespace trivet::io

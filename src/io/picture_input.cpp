#include "io/picture_input.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/elements.h"
#include "base/error.h"
#include "io/conversion.h"
#include "io/picture.h"

namespace trivet::io {
namespace {

ImageConverter converter_for(const TensorInfo& input, const ImageOptions& options) {
  try {
    return ImageConverter(input, options);
  } catch (const Error& error) {
    const bool sizes_may_help = std::ranges::count(*input.shape, false, &Dim::is_known) > 0 &&
                                std::string_view(error.what()).ends_with("does not show them");
    fail(error.code(), "{}{}", error.what(), sizes_may_help ? "; give the sizes with --shape" : "");
  }
}

std::vector<double> numbers_in(const Metadata& metadata, const std::string& key) {
  std::vector<double> numbers;
  const auto entry = metadata.find(key);
  if (entry == metadata.end()) {
    return numbers;
  }
  const std::string& text = entry->second;
  constexpr const char* kSeparators = ", ";
  for (size_t first = text.find_first_not_of(kSeparators); first != std::string::npos;) {
    const size_t last = std::min(text.find_first_of(kSeparators, first), text.size());
    double& number = numbers.emplace_back();
    const auto [end, error] = std::from_chars(text.data() + first, text.data() + last, number);
    if (error != std::errc() || end != text.data() + last || !std::isfinite(number)) {
      fail(ErrorCode::malformed, "the model's '{}' must be finite numbers, not '{}'; see --mean",
           key, text);
    }
    first = text.find_first_not_of(kSeparators, last);
  }
  return numbers;
}

}  // namespace

ImageOptions with_own_normalisation(ImageOptions options, const Metadata& metadata,
                                    const std::string& input) {
  std::vector<double> mean = numbers_in(metadata, "mean/" + input);
  std::vector<double> deviation = numbers_in(metadata, "std/" + input);
  if (!mean.empty() || !deviation.empty()) {
    options.scale = 1;
    options.mean = std::move(mean);
    options.std = std::move(deviation);
  }
  return options;
}

Tensor picture_input(Bytes file, DataType dtype, const Dims& shape, const ImageOptions& options,
                     const Quantization* quantization) {
  Tensor input;
  if (quantization != nullptr) {
    converter_for({.dtype = dtype, .shape = shape, .quantization = *quantization}, options)
        .convert(decode_picture(file).image, input);
    return input;
  }
  ImageOptions as_floats = options;
  if (!is_float(dtype)) {
    as_floats.scale = options.scale.value_or(1);
  }
  converter_for({.shape = shape}, as_floats).convert(decode_picture(file).image, input);
  if (is_float(dtype)) {
    return convert_input(input, dtype);
  }
  std::vector<double> values = read_elements<double>(input);
  std::ranges::transform(values, values.begin(),
                         [](double value) { return std::nearbyint(value); });
  return convert_input(make_tensor(DataType::f64, input.shape(), values), dtype);
}

}  // namespace trivet::io

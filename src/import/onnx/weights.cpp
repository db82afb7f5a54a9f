#include "import/onnx/weights.h"

#include <algorithm>
#include <charconv>

#include "base/checked.h"
#include "base/elements.h"
#include "base/failed_download.h"
#include "base/integer.h"
#include "import/onnx/types.h"

namespace trivet::onnx {
namespace {

std::optional<size_t> number_property(const Properties& properties, std::string_view key) {
  const auto found = properties.find(key);
  if (found == properties.end()) {
    return std::nullopt;
  }
  const std::string_view text = found->second;
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) {
    fail(ErrorCode::malformed, "its external data has the {} '{}'", key, text);
  }
  return number;
}

bool stays_in_folder(const std::filesystem::path& location) {
  return !location.empty() && location.is_relative() &&
         location.native().find('\0') == std::string::npos &&
         std::ranges::none_of(location, [](const auto& part) { return part == ".."; });
}

Constant widen(const SharedBytes& packed, ElementType type, const Shape& shape) {
  return {type.dtype, shape, [packed, type](Tensor& tensor) {
            const int bits = type.narrow_bits;
            const int sign = is_signed_integer(type.dtype) ? 1 << (bits - 1) : 0;
            for (int64_t i = 0; i < tensor.size(); ++i) {
              const int byte = std::to_integer<int>(packed.bytes[i * bits / 8]);
              const int code = (byte >> (i * bits % 8)) & ((1 << bits) - 1);
              tensor.data()[i] = static_cast<std::byte>((code ^ sign) - sign);
            }
          }};
}

// Row-major positions, from `count` of them or from as many rows of coordinates.
std::vector<int64_t> sparse_positions(const Tensor& indices, int64_t count, const Shape& shape) {
  const int64_t size = element_count(shape);
  const Shape extents = indices.rank() == 2 ? shape : Shape{size};
  if (indices.size() != checked_multiply(count, std::ssize(extents))) {
    fail(ErrorCode::malformed, "it has {} values, but indices of shape {}", count,
         to_string(indices.shape()));
  }
  std::vector<int64_t> positions(count);
  for (size_t i = 0; const int64_t index : read_elements<int64_t>(indices)) {
    const int64_t extent = extents[i % extents.size()];
    if (index < 0 || index >= extent) {
      fail(ErrorCode::malformed, "its index {} is outside {}", index, to_string(shape));
    }
    int64_t& position = positions[i++ / extents.size()];
    position = (position * extent) + index;
  }
  return positions;
}

template <class Work>
Constant about_tensor(std::string_view name, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(error.code() == ErrorCode::limit ? error.code() : ErrorCode::malformed, "tensor '{}': {}",
         name, error.what());
  }
}

}  // namespace

Constant WeightReader::read(const TensorProto& tensor) {
  const ElementType type = element_type(tensor.data_type);
  return about_tensor(tensor.name, [&] {
    const auto width = static_cast<int64_t>(size_of(type.dtype));
    const int64_t count = element_count(tensor.dims);
    const size_t expected = type.narrow_bits == 0
                                ? checked_multiply(count, width)
                                : ceil_divide<size_t>(count, 8 / type.narrow_bits);
    const SharedBytes data = tensor.is_external ? external_bytes(tensor.external_data, expected)
                                                : stored_bytes(tensor, width);
    if (data.bytes.size() != expected) {
      fail(ErrorCode::malformed, "{}{} takes {} bytes, but {} are stored", name_of(type),
           to_string(tensor.dims), expected, data.bytes.size());
    }
    if (type.narrow_bits != 0) {
      return widen(data, type, tensor.dims);
    }
    return Constant(Tensor::borrow(type.dtype, tensor.dims, data.bytes.data(), data.owner));
  });
}

Constant WeightReader::read(const Initializer& initializer) {
  if (const auto found = decoded_.find(&initializer); found != decoded_.end()) {
    return found->second;
  }
  return decoded_.emplace(&initializer, decode(initializer)).first->second;
}

Constant WeightReader::decode(const Initializer& initializer) {
  Constant values = read(initializer.values);
  if (!initializer.indices) {
    return values;
  }
  const Constant indices = read(*initializer.indices);
  return about_tensor(initializer.values.name, [&] {
    const auto positions = sparse_positions(indices.read(), values.size(), initializer.dims);
    return Constant(values.dtype(), initializer.dims, [values, positions](Tensor& dense) {
      const Tensor source = values.read();
      const size_t width = size_of(dense.dtype());
      std::fill_n(dense.data(), dense.byte_size(), std::byte{0});
      for (size_t i = 0; i < positions.size(); ++i) {
        std::copy_n(source.data() + (i * width), width, dense.data() + (positions[i] * width));
      }
    });
  });
}

SharedBytes WeightReader::stored_bytes(const TensorProto& tensor, size_t width) {
  if (tensor.raw_data && !tensor.raw_data->empty()) {
    return {std::as_bytes(std::span(*tensor.raw_data)), owner_};
  }
  const auto decoded = std::make_shared<std::vector<char>>();
  const std::string_view data = typed_data(tensor, width, *decoded);
  return {std::as_bytes(std::span(data)), decoded->empty() ? owner_ : decoded};
}

SharedBytes WeightReader::external_bytes(const Properties& properties, size_t expected) {
  const auto found = properties.find("location");
  const std::string_view location = found == properties.end() ? "" : found->second;
  const SharedBytes& file = external_file(location);
  const size_t offset = number_property(properties, "offset").value_or(0);
  const size_t length = number_property(properties, "length").value_or(expected);
  if (offset > file.bytes.size() || length > file.bytes.size() - offset) {
    fail(ErrorCode::malformed, "'{}' is cut short: it has {} bytes, and {} are needed from byte {}",
         location, file.bytes.size(), length, offset);
  }
  return {file.bytes.subspan(offset, length), file.owner};
}

const SharedBytes& WeightReader::external_file(std::string_view location) {
  if (const auto found = files_.find(location); found != files_.end()) {
    return found->second;
  }
  if (!stays_in_folder(location)) {
    fail(ErrorCode::malformed, "its external data must lie within the model's folder, not at '{}'",
         location);
  }
  if (!folder_) {
    fail(ErrorCode::malformed, "its data is in '{}', so the model must be given by its path",
         location);
  }
  if (std::error_code ignored; !exists(*folder_ / location, ignored)) {
    fail(ErrorCode::malformed,
         "its external data is missing: put '{}', which was saved with the model, beside it",
         location);
  }
  const SharedBytes file = map_file(*folder_ / location);
  with_context([&] { return fmt::format("its external data '{}'", location); },
               [&] { refuse_failed_download(file.bytes); });
  return files_[location] = file;
}

}  // namespace trivet::onnx

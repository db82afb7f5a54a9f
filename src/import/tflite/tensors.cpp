#include "import/tflite/tensors.h"

#include <algorithm>
#include <cmath>

#include "base/elements.h"
#include "base/limits.h"
#include "base/requantize.h"
#include "trivet/builder.h"

namespace trivet::tflite {
namespace {

using Type = schema::TensorType;

struct ElementType {
  Type code;
  DataType dtype;
  int narrow_bits = 0;
};

constexpr ElementType kElementTypes[] = {
    {Type::FLOAT32, DataType::f32},  {Type::FLOAT64, DataType::f64},
    {Type::FLOAT16, DataType::f16},  {Type::BFLOAT16, DataType::bf16},
    {Type::INT8, DataType::i8},      {Type::INT16, DataType::i16},
    {Type::INT32, DataType::i32},    {Type::INT64, DataType::i64},
    {Type::UINT8, DataType::u8},     {Type::UINT16, DataType::u16},
    {Type::UINT32, DataType::u32},   {Type::UINT64, DataType::u64},
    {Type::BOOL, DataType::boolean}, {Type::INT4, DataType::i8, 4},
    {Type::INT2, DataType::i8, 2},   {Type::UINT4, DataType::u8, 4},
};

const ElementType& element_type(const schema::Tensor& tensor) {
  const auto* found = std::ranges::find(kElementTypes, tensor.type(), &ElementType::code);
  if (found == std::end(kElementTypes)) {
    const std::string_view name = schema::EnumNameTensorType(tensor.type());
    fail(ErrorCode::unsupported, "type {}",
         name.empty() ? std::to_string(static_cast<int>(tensor.type())) : name);
  }
  return *found;
}

template <class... Args>
[[noreturn]] void reject(const schema::Tensor& tensor, fmt::format_string<Args...> format,
                         Args&&... args) {
  fail(ErrorCode::malformed, "tensor '{}' {}", name_from(tensor.name()),
       fmt::format(format, std::forward<Args>(args)...));
}

// One for each scale. A file may give one for all, or none.
std::vector<int32_t> zero_points_of(const schema::Tensor& tensor, size_t count) {
  const flatbuffers::Vector<int64_t>* list = tensor.quantization()->zero_point();
  if (length(list) > 1 && length(list) != count) {
    reject(tensor, "has {} scales, but {} zero points", count, length(list));
  }
  // The verifier does not hold these to their alignment.
  const std::vector<int64_t> given =
      length(list) == 0
          ? std::vector<int64_t>{0}
          : read_elements<int64_t>(Tensor::borrow(DataType::i64, {list->size()}, list->Data()));
  const DataType dtype = data_type(tensor);
  const Levels levels = levels_of(size_of(dtype) < 4 ? dtype : DataType::i32);
  for (const int64_t zero_point : given) {
    if (zero_point < levels.low || zero_point > levels.high) {
      reject(tensor, "has the zero point {}, which {} does not hold", zero_point, name_of(dtype));
    }
  }
  std::vector<int32_t> zero_points(given.begin(), given.end());
  zero_points.resize(count, zero_points.front());
  return zero_points;
}

int64_t quantized_axis(const schema::Tensor& tensor, size_t count) {
  const Shape shape = declared_shape(tensor);
  // Some converters gave a bias its weights' axis.
  const int64_t axis = shape.size() == 1 ? 0 : tensor.quantization()->quantized_dimension();
  if (axis < 0 || axis >= std::ssize(shape) || static_cast<size_t>(shape[axis]) != count) {
    reject(tensor, "of shape {} has {} scales along axis {}", to_string(shape), count, axis);
  }
  return axis;
}

}  // namespace

DataType data_type(const schema::Tensor& tensor) {
  return element_type(tensor).dtype;
}

int stored_bits(const schema::Tensor& tensor) {
  const ElementType& type = element_type(tensor);
  return type.narrow_bits != 0 ? type.narrow_bits : static_cast<int>(8 * size_of(type.dtype));
}

Shape declared_shape(const schema::Tensor& tensor) {
  expect_within(Limit::rank, length(tensor.shape()), "a tensor");
  return integers_of(tensor.shape());
}

Dims declared_dims(const schema::Tensor& tensor) {
  const Shape shape = declared_shape(tensor);
  const bool has_signature = length(tensor.shape_signature()) == shape.size();
  Dims dims;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] < -1) {
      reject(tensor, "has the shape {}", to_string(shape));
    }
    const bool varies =
        shape[axis] < 0 || (has_signature && tensor.shape_signature()->Get(axis) < 0);
    dims.push_back(varies ? Dim::unknown() : Dim(shape[axis]));
  }
  return dims;
}

bool marks_ranks(const schema::SubGraph& subgraph) {
  for (size_t i = 0; i < length(subgraph.tensors()); ++i) {
    if (subgraph.tensors()->Get(i)->has_rank()) {
      return true;
    }
  }
  return false;
}

std::optional<Quantization> quantization_of(const schema::Tensor& tensor) {
  const schema::QuantizationParameters* parameters = tensor.quantization();
  if (parameters == nullptr || !is_integer(data_type(tensor))) {
    return std::nullopt;
  }
  if (parameters->details_type() != schema::QuantizationDetails::NONE) {
    fail(ErrorCode::unsupported, "quantisation that is neither per tensor nor per channel");
  }
  const size_t count = length(parameters->scale());
  if (count == 0 || (count == 1 && parameters->scale()->Get(0) == 0)) {
    return std::nullopt;
  }
  Quantization quantization{.scales = {parameters->scale()->begin(), parameters->scale()->end()},
                            .zero_points = zero_points_of(tensor, count),
                            .axis = count > 1 ? quantized_axis(tensor, count) : 0};
  for (const float scale : quantization.scales) {
    if (!std::isfinite(scale) || scale < 0) {
      reject(tensor, "has the scale {}", scale);
    }
  }
  return quantization;
}

Term Stored::real() const {
  return quantization ? Term(dequantize(term.value(), *quantization)) : term;
}

Stored Stored::transpose(const Axes& axes) const {
  Stored moved{term.transpose(axes), quantization};
  if (quantization && !quantization->per_tensor()) {
    moved.quantization->axis = std::ranges::find(axes, quantization->axis) - axes.begin();
  }
  return moved;
}

Term quantized(Term real, DataType dtype, const Quantization& quantization) {
  return Term(quantize(real.cast(DataType::f32).value(), dtype, quantization));
}

}  // namespace trivet::tflite

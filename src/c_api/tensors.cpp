#include "c_api/tensors.h"

#include "c_api/boundary.h"

namespace trivet::c_api {

DataType read_dtype(const trivet_dtype& dtype) {
  return read_enum(dtype, DataType::boolean, "trivet_dtype");
}

std::optional<Shape> read_shape(const int64_t* shape, size_t rank) {
  return shape != nullptr ? std::optional(Shape(shape, shape + rank)) : std::nullopt;
}

Tensor borrow(const trivet_tensor& tensor, std::shared_ptr<const void> owner) {
  const std::span shape = array(tensor.shape, tensor.rank, "shape");
  Tensor borrowed = Tensor::borrow(read_dtype(tensor.dtype), {shape.begin(), shape.end()},
                                   tensor.data, std::move(owner));
  if (borrowed.byte_size() != tensor.bytes) {
    fail(ErrorCode::bad_argument, "{}{} takes {} bytes, but {} were given",
         name_of(borrowed.dtype()), to_string(borrowed.shape()), borrowed.byte_size(),
         tensor.bytes);
  }
  return borrowed;
}

}  // namespace trivet::c_api

void trivet_outputs::view(const trivet::NamedTensors& shown) {
  views.clear();
  for (const auto& [name, tensor] : shown) {
    views.push_back({name.c_str(), static_cast<trivet_dtype>(tensor.dtype()), tensor.rank(),
                     tensor.shape().data(), tensor.data(), tensor.byte_size()});
  }
}

trivet_status trivet_outputs_create(trivet_outputs** outputs) {
  return trivet::c_api::create(outputs, "outputs", [] { return trivet_outputs{}; });
}

void trivet_outputs_free(trivet_outputs* outputs) {
  delete outputs;
}

const trivet_tensor* trivet_outputs_at(const trivet_outputs* outputs, size_t index) {
  return outputs != nullptr && index < outputs->views.size() ? &outputs->views[index] : nullptr;
}

const trivet_tensor* trivet_outputs_find(const trivet_outputs* outputs, const char* name) {
  if (outputs == nullptr || name == nullptr) {
    return nullptr;
  }
  const auto found =
      std::ranges::find(outputs->views, std::string_view(name), &trivet_tensor::name);
  return found != outputs->views.end() ? &*found : nullptr;
}

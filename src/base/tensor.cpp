#include "trivet/tensor.h"

#include <fmt/format.h>

#include "base/allocate.h"
#include "base/checked.h"

namespace trivet {
namespace {

size_t checked_bytes(DataType dtype, int64_t size) {
  return checked_multiply(size, static_cast<int64_t>(size_of(dtype)));
}

int64_t count_borrowed(DataType dtype, std::span<const int64_t> shape, const void* data) {
  const int64_t size = element_count(shape);
  if (checked_bytes(dtype, size) > 0 && data == nullptr) {
    fail(ErrorCode::bad_argument, "a tensor of shape [{}] has a null pointer",
         fmt::join(shape, ", "));
  }
  return size;
}

}  // namespace

int64_t element_count(std::span<const int64_t> shape) {
  int64_t count = 1;
  bool empty = false;
  for (const int64_t size : shape) {
    if (size < 0) {
      fail(ErrorCode::bad_argument, "the shape [{}] has a negative size", fmt::join(shape, ", "));
    }
    // The other sizes of an empty tensor are checked too, since strides multiply them.
    empty = empty || size == 0;
    count = checked_multiply(count, std::max<int64_t>(size, 1));
  }
  return empty ? 0 : count;
}

std::string to_string(const Shape& shape) {
  return fmt::format("[{}]", fmt::join(shape, ", "));
}

Tensor::Tensor(DataType dtype, Shape shape)
    : dtype_(dtype),
      shape_(std::move(shape)),
      size_(element_count(shape_)),
      capacity_(checked_bytes(dtype, size_)) {
  std::shared_ptr<std::byte> memory = allocate(capacity_);
  data_ = memory.get();
  owner_ = std::move(memory);
}

Tensor Tensor::zeros(DataType dtype, Shape shape) {
  Tensor tensor(dtype, std::move(shape));
  std::fill_n(tensor.data(), tensor.byte_size(), std::byte{0});
  return tensor;
}

Tensor Tensor::borrow(DataType dtype, Shape shape, const void* data,
                      std::shared_ptr<const void> owner) {
  Tensor tensor;
  tensor.shape_ = std::move(shape);
  tensor.refer_to(dtype, tensor.shape_, data, std::move(owner));
  return tensor;
}

const Shape& Tensor::shape() const {
  static const Shape kNoElements = {0};
  return shape_.empty() && size_ == 0 ? kNoElements : shape_;
}

Tensor Tensor::clone() const {
  Tensor copy(dtype_, shape());
  std::copy_n(data_, byte_size(), copy.data());
  return copy;
}

Tensor Tensor::reshaped(Shape shape) const {
  Tensor result = *this;
  result.size_ = element_count(shape);
  result.shape_ = std::move(shape);
  result.expect_size(size_);
  return result;
}

void Tensor::resize(DataType dtype, std::span<const int64_t> shape) {
  const int64_t size = element_count(shape);
  const size_t bytes = checked_bytes(dtype, size);
  if (const size_t capacity = std::max<size_t>(bytes, 1); capacity > reusable_bytes()) {
    std::shared_ptr<std::byte> memory = allocate(capacity);
    data_ = memory.get();
    capacity_ = capacity;
    owner_ = std::move(memory);
  }
  set_type(dtype, shape, size);
}

void Tensor::refer_to(DataType dtype, std::span<const int64_t> shape, const void* data,
                      std::shared_ptr<const void> owner) {
  set_type(dtype, shape, count_borrowed(dtype, shape, data));
  data_ = static_cast<std::byte*>(const_cast<void*>(data));
  capacity_ = 0;
  owner_ = std::move(owner);
}

void Tensor::set_type(DataType dtype, std::span<const int64_t> shape, int64_t size) {
  if (shape.data() != shape_.data() || shape.size() != shape_.size()) {
    shape_.assign(shape.begin(), shape.end());
  }
  dtype_ = dtype;
  size_ = size;
}

void Tensor::clear() {
  shape_.clear();
  size_ = 0;
  data_ = nullptr;
  capacity_ = 0;
  owner_.reset();
}

void Tensor::expect_size(size_t count) const {
  if (static_cast<int64_t>(count) != size_) {
    fail(ErrorCode::bad_argument, "the shape {} holds {} elements, but {} were given",
         to_string(shape()), size_, count);
  }
}

void Tensor::expect_type(DataType dtype) const {
  if (dtype != dtype_) {
    fail(ErrorCode::bad_argument, "a {} tensor was read as {}", name_of(dtype_), name_of(dtype));
  }
  if (reinterpret_cast<uintptr_t>(data_) % size_of(dtype) != 0) {
    fail(ErrorCode::bad_argument, "a {} tensor is not aligned to {} bytes", name_of(dtype),
         size_of(dtype));
  }
}

const Tensor& find(const NamedTensors& tensors, std::string_view name) {
  const auto found = std::ranges::find(tensors, name, &NamedTensor::name);
  if (found != tensors.end()) {
    return found->tensor;
  }
  std::vector<std::string_view> names;
  for (const NamedTensor& named : tensors) {
    names.emplace_back(named.name);
  }
  fail(ErrorCode::bad_argument, "no tensor is called '{}'; there are: {}", name,
       fmt::join(names, ", "));
}

}  // namespace trivet

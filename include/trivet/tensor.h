// Dense row-major arrays in host memory: what goes into a run and what comes out.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trivet/data_type.h"

#pragma GCC visibility push(default)
namespace trivet {

using Shape = std::vector<int64_t>;

// Throws if a dimension is negative or the product overflows.
int64_t element_count(std::span<const int64_t> shape);

// "[1, 3, 224, 224]"
std::string to_string(const Shape& shape);

// A handle: copies share the elements, and `clone` does not.
class Tensor {
 public:
  // No elements: float32 [0]. Allocates nothing.
  Tensor() = default;

  // Uninitialised elements, aligned to 64 bytes.
  Tensor(DataType dtype, Shape shape);

  static Tensor zeros(DataType dtype, Shape shape);

  // Elements that the caller keeps, and that Trivet never writes. They must outlive every copy
  // of the handle, which `owner` can see to.
  static Tensor borrow(DataType dtype, Shape shape, const void* data,
                       std::shared_ptr<const void> owner = nullptr);

  // A copy of `values`, which must fill `shape`.
  template <class T>
  static Tensor from(Shape shape, const std::vector<T>& values) {
    Tensor tensor(data_type_of<T>(), std::move(shape));
    tensor.expect_size(values.size());
    std::copy(values.begin(), values.end(), tensor.values<T>().begin());
    return tensor;
  }

  DataType dtype() const { return dtype_; }
  const Shape& shape() const;
  size_t rank() const { return shape().size(); }
  int64_t size() const { return size_; }
  size_t byte_size() const { return static_cast<size_t>(size_) * size_of(dtype_); }

  // Borrowed elements may be misaligned, as weights inside a model file are.
  const std::byte* data() const { return data_; }
  std::byte* data() { return data_; }

  // The elements. Throws unless T is their type and they are aligned for it.
  template <class T>
  std::span<const T> values() const {
    expect_type(data_type_of<T>());
    return {reinterpret_cast<const T*>(data_), static_cast<size_t>(size_)};
  }
  template <class T>
  std::span<T> values() {
    expect_type(data_type_of<T>());
    return {reinterpret_cast<T*>(data_), static_cast<size_t>(size_)};
  }

  Tensor clone() const;

  // The same elements under a shape of the same size.
  Tensor reshaped(Shape shape) const;

  // Gives the tensor a new type and shape, and unspecified elements. It keeps its memory, and so
  // allocates nothing, where that is its own, large enough and not shared with another handle.
  void resize(DataType dtype, std::span<const int64_t> shape);

  // Internal. Makes this what `borrow` gives, but keeps the shape's storage.
  void refer_to(DataType dtype, std::span<const int64_t> shape, const void* data,
                std::shared_ptr<const void> owner = nullptr);

  // Internal. The most bytes for which `resize` would keep the memory.
  size_t reusable_bytes() const { return owner_.use_count() == 1 ? capacity_ : 0; }

  // Internal. Lets go of the elements but keeps the shape's storage, so that assigning to the
  // handle again allocates nothing.
  void clear();

 private:
  void set_type(DataType dtype, std::span<const int64_t> shape, int64_t size);
  void expect_size(size_t count) const;
  void expect_type(DataType dtype) const;

  DataType dtype_ = DataType::f32;
  Shape shape_;  // empty with size_ 0 stands for [0]
  int64_t size_ = 0;
  std::byte* data_ = nullptr;
  size_t capacity_ = 0;  // 0 when borrowed
  std::shared_ptr<const void> owner_;
};

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

using NamedTensors = std::vector<NamedTensor>;

// The tensor called `name`. Throws, listing the names, if there is none.
const Tensor& find(const NamedTensors& tensors, std::string_view name);

}  // namespace trivet
#pragma GCC visibility pop

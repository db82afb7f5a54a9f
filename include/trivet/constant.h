// Immutable tensors that graphs and programs share: weights, above all.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "trivet/tensor.h"

#pragma GCC visibility push(default)
namespace trivet {

// A handle, safe to use from several threads. The elements live in a Tensor (which may borrow a
// mapping or the caller's memory), or are made on demand by a callback and not kept.
class Constant {
 public:
  // Writes every element of the tensor that it is given, the same each time.
  using Fill = std::function<void(Tensor&)>;

  // Nobody may write the elements afterwards.
  explicit Constant(Tensor tensor);
  Constant(DataType dtype, Shape shape, Fill fill);

  DataType dtype() const;
  const Shape& shape() const;
  int64_t size() const;
  size_t byte_size() const;

  // The elements, or null if a callback makes them.
  const Tensor* stored() const;

  // The elements: a handle on the stored ones, or a newly filled tensor.
  Tensor read() const;

  // Internal. A constant computed from this one. Those derived under one `recipe` must be equal:
  // they share their forms, so that compiling a graph twice folds and packs a weight once.
  Constant derive(const std::string& recipe, DataType dtype, Shape shape, Fill fill) const;

  // Internal. The form called `key`, such as a packed layout. It is made on first use, and shared
  // for as long as anyone holds it.
  std::shared_ptr<const Tensor> form(const std::string& key,
                                     const std::function<Tensor()>& make) const;

  // Internal. The form that is an aligned copy, depending on no file and no caller's memory.
  std::shared_ptr<const Tensor> detached() const;

  // Internal. Equal for handles on one constant.
  const void* identity() const { return impl_.get(); }

 private:
  struct Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace trivet
#pragma GCC visibility pop

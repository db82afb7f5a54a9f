// Tensors in C's terms, and back.
#pragma once

#include <optional>
#include <vector>

#include "trivet/tensor.h"
#include "trivet/trivet.h"

struct trivet_outputs {          // NOLINT(readability-identifier-naming)
  trivet::NamedTensors tensors;  // unless they are another's
  std::vector<trivet_tensor> views;

  void view(const trivet::NamedTensors& shown);
};

namespace trivet::c_api {

DataType read_dtype(const trivet_dtype& dtype);

// Absent if null.
std::optional<Shape> read_shape(const int64_t* shape, size_t rank);

Tensor borrow(const trivet_tensor& tensor, std::shared_ptr<const void> owner = nullptr);

}  // namespace trivet::c_api

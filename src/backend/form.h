// A constant as a backend keeps it, and the way back from those forms that only reorder it.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "trivet/constant.h"

namespace trivet {

// Where a constant's elements lie in a form. docs/file-format.md gives the formula.
struct Reordering {
  // Reshaped to `view` and transposed by `axes`, the constant is [matrices, runs, run, columns].
  Shape view;
  Shape axes;
  int64_t matrices = 1;
  int64_t runs = 1;
  int64_t run = 0;
  int64_t columns = 0;
  // A matrix is panels of `width` columns, the last of which is cut to whole vectors of `lanes`.
  int64_t width = 1;
  int64_t lanes = 1;
  int64_t group = 1;  // how many neighbours of a run stay together in each column
  // In elements.
  int64_t offset = 0;
  int64_t matrix_stride = 0;
  bool flipped = false;  // the top bit of each byte
};

struct Form {
  // Two forms of one constant are equal if their keys are, in whichever release they were made.
  std::string key;
  std::shared_ptr<const Tensor> tensor;
  std::optional<Reordering> reordering;  // absent if the form is derived, and cannot be undone
};

// The constant that was reordered into `form`, which is read only when the constant is. Throws
// `malformed` unless the arguments agree.
Constant restore(DataType dtype, const Shape& shape, const Reordering& reordering, Tensor form);

}  // namespace trivet

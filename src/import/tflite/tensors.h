// What a TFLite file declares of a tensor, in Trivet's terms.
#pragma once

#include <optional>

#include "import/term.h"
#include "import/tflite/file.h"

namespace trivet::tflite {

// Throws `unsupported` with "type NAME" where there is no equivalent. Integers narrower than a byte
// are widened to one.
DataType data_type(const schema::Tensor& tensor);

// The bits of each element that a buffer holds.
int stored_bits(const schema::Tensor& tensor);

// The sizes for which the file was written.
Shape declared_shape(const schema::Tensor& tensor);

// The same, but unknown where the file lets a size vary.
Dims declared_dims(const schema::Tensor& tensor);
// If so, an empty shape without `has_rank` is one of unknown rank. Older files mark no tensor, and
// in those it is a scalar's.
bool marks_ranks(const schema::SubGraph& subgraph);

// Absent for floats and plain integers.
std::optional<Quantization> quantization_of(const schema::Tensor& tensor);

// A tensor's elements as they are stored, with what they stand for.
struct Stored {
  Term term;
  std::optional<Quantization> quantization = std::nullopt;

  // float32 for quantised elements; others as they are.
  Term real() const;
  Stored transpose(const Axes& axes) const;
};

// Real numbers as the integers of a quantised tensor.
Term quantized(Term real, DataType dtype, const Quantization& quantization);

}  // namespace trivet::tflite

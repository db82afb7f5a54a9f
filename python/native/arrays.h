// Tensors as NumPy arrays and back, without copying. Every function needs the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include "trivet/buffer.h"
#include "trivet/tensor.h"

namespace trivet::python {

namespace nb = nanobind;

// Call once, before the others.
void import_numpy();

// For bfloat16, which NumPy lacks, this imports ml_dtypes.
nb::object to_dtype(DataType dtype);

// Takes what numpy.dtype does.
DataType from_dtype(nb::handle dtype);

// A tensor, and the array whose elements it borrows.
struct BorrowedArray {
  Tensor tensor;
  nb::object array;
};

// Takes what numpy.asarray does. Elements are copied only if they are strided, misaligned or in
// the other byte order.
BorrowedArray borrow_array(nb::handle object);

// The elements of an array, or of an object with __dlpack__, which the tensor keeps alive. This
// throws where borrow_array would copy.
Tensor share_array(nb::handle object, Access access);

// A writable array that keeps the tensor's elements alive.
nb::object to_array(Tensor tensor);

nb::dict to_arrays(NamedTensors tensors);

// Those of a mapping from the inputs' names, borrowed from `arrays`.
NamedTensors borrow_inputs(nb::handle mapping, std::vector<nb::object>& arrays);

// The same, as copies.
NamedTensors copy_inputs(nb::handle mapping);

}  // namespace trivet::python

#include "arrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#include <numpy/arrayobject.h>

#include <array>
#include <memory>

#include "base/error.h"
#include "objects.h"
#include "trivet/dlpack.h"

namespace trivet::python {
namespace {

struct BuiltInType {
  DataType dtype;
  int number;
};

constexpr std::array<BuiltInType, 12> kBuiltInTypes = {{
    {DataType::f32, NPY_FLOAT32},
    {DataType::i64, NPY_INT64},
    {DataType::f64, NPY_FLOAT64},
    {DataType::f16, NPY_FLOAT16},
    {DataType::i8, NPY_INT8},
    {DataType::i16, NPY_INT16},
    {DataType::i32, NPY_INT32},
    {DataType::u8, NPY_UINT8},
    {DataType::u16, NPY_UINT16},
    {DataType::u32, NPY_UINT32},
    {DataType::u64, NPY_UINT64},
    {DataType::boolean, NPY_BOOL},
}};

// Takes over the reference that a C function returned, or raises its exception.
nb::object checked(PyObject* result) {
  if (result == nullptr) {
    throw nb::python_error();
  }
  return nb::steal(result);
}

DataType data_type(PyArray_Descr* dtype) {
  // `long long` has a number of its own, though it is as wide as `long`.
  const int given = dtype->type_num;
  const int number = given == NPY_LONGLONG    ? NPY_INT64
                     : given == NPY_ULONGLONG ? NPY_UINT64
                                              : given;
  for (const BuiltInType& type : kBuiltInTypes) {
    if (type.number == number) {
      return type.dtype;
    }
  }
  const nb::str name(nb::handle(reinterpret_cast<PyObject*>(dtype)));
  if (std::string_view(name.c_str()) != name_of(DataType::bf16)) {
    fail(ErrorCode::bad_argument,
         "expected an array of real numbers or booleans, but its type is {}", name.c_str());
  }
  return DataType::bf16;
}

nb::object as_plain_array(nb::handle object) {
  // Most are already, and NumPy takes a while to find that out.
  if (PyArray_CheckExact(object.ptr()) &&
      PyArray_ISCARRAY_RO(reinterpret_cast<PyArrayObject*>(object.ptr()))) {
    return nb::borrow(object);
  }
  try {
    return checked(PyArray_FROM_OF(object.ptr(), NPY_ARRAY_IN_ARRAY | NPY_ARRAY_NOTSWAPPED));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ValueError) && !error.matches(PyExc_TypeError)) {
      throw;
    }
    fail(ErrorCode::bad_argument, "not an array: {}", nb::str(error.value()).c_str());
  }
}

Tensor consume_dlpack(const nb::object& capsule) {
  auto* managed = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor"));
  if (managed == nullptr) {
    throw nb::python_error();
  }
  Tensor tensor = from_dlpack(managed);
  PyCapsule_SetName(capsule.ptr(), "used_dltensor");
  return tensor;
}

}  // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) {
    throw nb::python_error();
  }
}

nb::object to_dtype(DataType dtype) {
  for (const BuiltInType& type : kBuiltInTypes) {
    if (type.dtype == dtype) {
      return checked(reinterpret_cast<PyObject*>(PyArray_DescrFromType(type.number)));
    }
  }
  const nb::object scalar_type = nb::module_::import_("ml_dtypes").attr(name_of(dtype));
  return nb::module_::import_("numpy").attr("dtype")(scalar_type);
}

DataType from_dtype(nb::handle dtype) {
  const nb::object made = nb::module_::import_("numpy").attr("dtype")(dtype);
  return data_type(reinterpret_cast<PyArray_Descr*>(made.ptr()));
}

BorrowedArray borrow_array(nb::handle object) {
  nb::object plain = as_plain_array(object);
  auto* array = reinterpret_cast<PyArrayObject*>(plain.ptr());
  Shape shape(PyArray_DIMS(array), PyArray_DIMS(array) + PyArray_NDIM(array));
  return {.tensor = Tensor::borrow(data_type(PyArray_DESCR(array)), std::move(shape),
                                   PyArray_DATA(array)),
          .array = std::move(plain)};
}

Tensor share_array(nb::handle object, Access access) {
  if (!PyArray_Check(object.ptr())) {
    if (!nb::hasattr(object, "__dlpack__")) {
      fail(ErrorCode::bad_argument, "expected an array or an object with __dlpack__, not {}",
           Py_TYPE(object.ptr())->tp_name);
    }
    return consume_dlpack(object.attr("__dlpack__")());
  }
  auto* array = reinterpret_cast<PyArrayObject*>(object.ptr());
  if (const bool plain = PyArray_ISCARRAY_RO(array); !plain) {
    fail(ErrorCode::bad_argument,
         "the array must be C-contiguous, aligned and in this machine's byte order");
  }
  if (access == Access::read_write && !PyArray_ISWRITEABLE(array)) {
    fail(ErrorCode::bad_argument, "the array is read-only");
  }
  const Tensor tensor = borrow_array(object).tensor;
  return Tensor::borrow(tensor.dtype(), tensor.shape(), tensor.data(), hold(object));
}

nb::object to_array(Tensor tensor) {
  auto owned = std::make_unique<Tensor>(std::move(tensor));
  nb::capsule owner(owned.get(), [](void* kept) noexcept { delete static_cast<Tensor*>(kept); });
  Tensor& elements = *owned.release();
  auto* dtype = reinterpret_cast<PyArray_Descr*>(to_dtype(elements.dtype()).release().ptr());
  nb::object array = checked(PyArray_NewFromDescr(
      &PyArray_Type, dtype, static_cast<int>(elements.rank()), elements.shape().data(), nullptr,
      elements.data(), elements.data() != nullptr ? NPY_ARRAY_CARRAY : 0, nullptr));
  PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(array.ptr()), owner.release().ptr());
  return array;
}

nb::dict to_arrays(NamedTensors tensors) {
  nb::dict arrays;
  for (NamedTensor& named : tensors) {
    arrays[to_text(named.name)] = to_array(std::move(named.tensor));
  }
  return arrays;
}

NamedTensors borrow_inputs(nb::handle mapping, std::vector<nb::object>& arrays) {
  if (!PyDict_Check(mapping.ptr()) && !nb::hasattr(mapping, "keys")) {
    fail(ErrorCode::bad_argument, "expected a dict from the inputs' names to arrays, not {}",
         Py_TYPE(mapping.ptr())->tp_name);
  }
  // A copy, since making an array may run Python code that changes the caller's dict.
  nb::dict given;
  given.update(mapping);
  NamedTensors inputs;
  for (const auto entry : given) {
    std::string name = from_text(entry.first, "inputs");
    BorrowedArray borrowed = with_context([&] { return fmt::format("input '{}'", name); },
                                          [&] { return borrow_array(entry.second); });
    inputs.push_back({.name = std::move(name), .tensor = std::move(borrowed.tensor)});
    arrays.push_back(std::move(borrowed.array));
  }
  return inputs;
}

NamedTensors copy_inputs(nb::handle mapping) {
  std::vector<nb::object> arrays;
  NamedTensors inputs = borrow_inputs(mapping, arrays);
  for (NamedTensor& input : inputs) {
    input.tensor = input.tensor.clone();
  }
  return inputs;
}

}  // namespace trivet::python

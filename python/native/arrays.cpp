#include "arrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#include <numpy/arrayobject.h>

#include <array>
#include <memory>

#include "base/error.h"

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

DataType data_type(PyArrayObject* array) {
  // `long long` has a number of its own, though it is as wide as `long`.
  const int given = PyArray_TYPE(array);
  const int number = given == NPY_LONGLONG    ? NPY_INT64
                     : given == NPY_ULONGLONG ? NPY_UINT64
                                              : given;
  for (const BuiltInType& type : kBuiltInTypes) {
    if (type.number == number) {
      return type.dtype;
    }
  }
  const nb::str name(nb::handle(reinterpret_cast<PyObject*>(PyArray_DESCR(array))));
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

BorrowedArray borrow_array(nb::handle object) {
  nb::object plain = as_plain_array(object);
  auto* array = reinterpret_cast<PyArrayObject*>(plain.ptr());
  Shape shape(PyArray_DIMS(array), PyArray_DIMS(array) + PyArray_NDIM(array));
  return {.tensor = Tensor::borrow(data_type(array), std::move(shape), PyArray_DATA(array)),
          .array = std::move(plain)};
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

}  // namespace trivet::python

#include "trivet/dlpack.h"

#include <dlpack/dlpack.h>

#include "base/error.h"

namespace trivet {
namespace {

constexpr uint8_t kDlBool = 6;  // from DLPack 0.8 on

DLDataType to_dlpack(DataType dtype) {
  uint8_t code = is_signed_integer(dtype) ? kDLInt : kDLUInt;
  if (is_float(dtype)) {
    code = dtype == DataType::bf16 ? kDLBfloat : kDLFloat;
  }
  return {dtype == DataType::boolean ? kDlBool : code, static_cast<uint8_t>(8 * size_of(dtype)), 1};
}

DataType from_dlpack(DLDataType given) {
  for (int number = 0; number <= static_cast<int>(DataType::boolean); ++number) {
    const DLDataType known = to_dlpack(static_cast<DataType>(number));
    if (known.code == given.code && known.bits == given.bits && given.lanes == 1) {
      return static_cast<DataType>(number);
    }
  }
  fail(ErrorCode::unsupported, "the DLPack tensor has type code {}, with {} bits in {} lanes",
       given.code, given.bits, given.lanes);
}

void expect_dense(const Shape& shape, const int64_t* strides) {
  if (strides == nullptr || element_count(shape) == 0) {
    return;
  }
  int64_t dense = 1;
  for (size_t axis = shape.size(); axis-- > 0; dense *= shape[axis]) {
    if (shape[axis] > 1 && strides[axis] != dense) {
      fail(ErrorCode::bad_argument,
           "the DLPack tensor {} must be dense and row-major, but its strides are {}",
           to_string(shape), to_string(Shape(strides, strides + shape.size())));
    }
  }
}

struct Export {
  DLManagedTensor managed;
  Tensor tensor;
};

}  // namespace

Tensor from_dlpack(DLManagedTensor* managed) {
  if (managed == nullptr || managed->dl_tensor.ndim < 0 ||
      (managed->dl_tensor.ndim > 0 && managed->dl_tensor.shape == nullptr)) {
    fail(ErrorCode::bad_argument, "the DLPack tensor is null, or has no shape");
  }
  const DLTensor& given = managed->dl_tensor;
  if (given.device.device_type != kDLCPU && given.device.device_type != kDLCUDAHost) {
    fail(ErrorCode::unsupported, "the DLPack tensor is on a device of type {}, not on the CPU",
         static_cast<int>(given.device.device_type));
  }
  Shape shape(given.shape, given.shape + given.ndim);
  expect_dense(shape, given.strides);
  const auto* data = static_cast<const std::byte*>(given.data);

  struct Owner {
    DLManagedTensor* managed = nullptr;
    ~Owner() {
      if (managed != nullptr && managed->deleter != nullptr) {
        managed->deleter(managed);
      }
    }
  };
  const auto owner = std::make_shared<Owner>();
  Tensor tensor = Tensor::borrow(from_dlpack(given.dtype), std::move(shape),
                                 data != nullptr ? data + given.byte_offset : data, owner);
  owner->managed = managed;
  return tensor;
}

DLManagedTensor* to_dlpack(Tensor tensor) {
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the device is set below.
  auto* exported = new Export{.tensor = std::move(tensor)};
  Tensor& kept = exported->tensor;
  exported->managed = {
      .dl_tensor = {.data = kept.data(),
                    .device = {kDLCPU, 0},
                    .ndim = static_cast<int>(kept.rank()),
                    .dtype = to_dlpack(kept.dtype()),
                    .shape = const_cast<int64_t*>(kept.shape().data())},
      .manager_ctx = exported,
      .deleter = [](DLManagedTensor* self) { delete static_cast<Export*>(self->manager_ctx); }};
  return &exported->managed;
}

}  // namespace trivet

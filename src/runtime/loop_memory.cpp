#include "runtime/loop_memory.h"

#include <algorithm>

#include "base/allocate.h"
#include "base/error.h"

namespace trivet {

void Stack::push(const Tensor& slice) {
  if (count_++ == 0) {
    shape_ = slice.shape();
  } else if (slice.shape() != shape_) {
    fail(ErrorCode::bad_argument, "a stacked output changes its shape from {} to {}",
         to_string(shape_), to_string(slice.shape()));
  }
  if (const size_t size = bytes_.size() + slice.byte_size(); size > bytes_.capacity()) {
    expect_room(3 * size);  // the old block, and one of twice its size
  }
  bytes_.insert(bytes_.end(), slice.data(), slice.data() + slice.byte_size());
}

void Stack::clear() {
  count_ = 0;
  shape_.clear();
  bytes_.clear();
}

void Stack::write(const ValueType& type, TensorPool& pool, Tensor& stacked) {
  for (size_t axis = 0; count_ == 0 && type.shape && axis < type.shape->size(); ++axis) {
    const Dim& dim = (*type.shape)[axis];
    shape_.push_back(dim.is_known() ? dim.value() : 0);
  }
  shape_.insert(shape_.begin(), count_);
  pool.provide(stacked, type.dtype, shape_);
  std::ranges::copy(bytes_, stacked.data());
}

}  // namespace trivet

#include "ggml/view.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "trivet/error.h"

namespace trivet::ggml {
namespace {

std::optional<DataType> find_dtype(ggml_type type) {
  switch (type) {
    case GGML_TYPE_F32:
      return DataType::f32;
    case GGML_TYPE_F16:
      return DataType::f16;
    case GGML_TYPE_BF16:
      return DataType::bf16;
    case GGML_TYPE_I32:
      return DataType::i32;
    case GGML_TYPE_I64:
      return DataType::i64;
    default:
      return std::nullopt;
  }
}

}  // namespace

DataType dtype_of(ggml_type type) {
  if (const std::optional<DataType> dtype = find_dtype(type)) {
    return *dtype;
  }
  throw Error(ErrorCode::unsupported, std::string("no tensor holds ") + ggml_type_name(type));
}

bool has_plain_layout(const ggml_tensor& tensor) {
  const auto is_whole = [&](size_t bytes) { return bytes % ggml_type_size(tensor.type) == 0; };
  return find_dtype(tensor.type) && root_of(tensor).type == tensor.type &&
         is_whole(tensor.view_offs) && std::ranges::all_of(tensor.nb, is_whole);
}

View View::of(const ggml_tensor& tensor, int32_t slot, int64_t offset) {
  View view{.slot = slot, .offset = offset};
  for (size_t axis = 0; axis < 4; ++axis) {
    view.sizes[axis] = tensor.ne[3 - axis];
    if (view.sizes[axis] > 1) {
      view.strides[axis] = static_cast<int64_t>(tensor.nb[3 - axis] / ggml_type_size(tensor.type));
    }
  }
  return view;
}

Shape View::shape() const {
  return {std::find_if(sizes.begin(), sizes.end() - 1, [](int64_t size) { return size != 1; }),
          sizes.end()};
}

bool View::is_dense() const {
  int64_t inner = 1;
  for (size_t axis = 4; axis-- > 0; inner *= sizes[axis]) {
    if (sizes[axis] > 1 && strides[axis] != inner) {
      return false;
    }
  }
  return true;
}

View View::with_middle_axes_swapped() const {
  View view = *this;
  std::swap(view.sizes[1], view.sizes[2]);
  std::swap(view.strides[1], view.strides[2]);
  return view;
}

View View::narrowed(size_t axis, int64_t first, int64_t count) const {
  View view = *this;
  view.offset += first * strides[axis];
  view.sizes[axis] = count;
  view.strides[axis] = count > 1 ? strides[axis] : 0;
  return view;
}

int64_t View::chunk_within(int64_t slot_size) const {
  int64_t chunk = strides[3] == 1 ? sizes[3] : 1;
  for (const int64_t count : {strides[0], strides[1], strides[2], offset, slot_size}) {
    chunk = std::gcd(chunk, count);
  }
  return chunk;
}

}  // namespace trivet::ggml

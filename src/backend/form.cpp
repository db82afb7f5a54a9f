#include "backend/form.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/checked.h"
#include "base/integer.h"
#include "ops/op_kind.h"
#include "trivet/operators/movement.h"

namespace trivet {
namespace {

constexpr int64_t kLargestBlock = int64_t{1} << 31;

int64_t padded_run(const Reordering& order) {
  return round_up(order.run, order.group);
}

bool is_possible(const Reordering& order, int64_t size, int64_t room) {
  Shape axes(order.view.size());
  std::iota(axes.begin(), axes.end(), 0);
  const auto is_block = [](int64_t side) { return side > 0 && side <= kLargestBlock; };
  const std::array sizes = {order.matrices, order.runs, order.run, order.columns};
  if (size == 0 || size > room || element_count(order.view) != size ||
      element_count(sizes) != size || axes.size() > sizes.size() ||
      !std::ranges::is_permutation(order.axes, axes) ||
      !std::ranges::all_of(std::array{order.width, order.lanes, order.group}, is_block) ||
      order.width % order.lanes != 0 || order.offset < 0 || order.matrix_stride < 0) {
    return false;
  }
  const int64_t last_matrix =
      checked_add(order.offset, checked_multiply(order.matrices - 1, order.matrix_stride));
  const std::array matrix = {order.runs, padded_run(order), round_up(order.columns, order.lanes)};
  return checked_add(last_matrix, element_count(matrix)) <= room;
}

// Writes one matrix, row by row.
std::byte* gather_matrix(const Reordering& order, const std::byte* matrix, int64_t element_bytes,
                         std::byte* to) {
  const int64_t depth = order.runs * padded_run(order);
  for (int64_t row = 0; row < order.runs * order.run; ++row) {
    const int64_t place = (row / order.run * padded_run(order)) + (row % order.run);
    const int64_t within = place % order.group;
    for (int64_t panel = 0; panel < order.columns; panel += order.width) {
      const int64_t columns = std::min(order.width, order.columns - panel);
      const int64_t first =
          (panel * depth) + ((place - within) * round_up(columns, order.lanes)) + within;
      const int64_t together = order.group == 1 ? columns : 1;
      for (int64_t c = 0; c < columns; c += together) {
        to = std::copy_n(matrix + ((first + (c * order.group)) * element_bytes),
                         together * element_bytes, to);
      }
    }
  }
  return to;
}

void undo(const Reordering& order, const Tensor& form, Tensor& constant) {
  Shape shape;
  op::Transpose back{.axes = Shape(order.axes.size())};
  for (const int64_t axis : order.axes) {
    back.axes[axis] = std::ssize(shape);
    shape.push_back(order.view[axis]);
  }
  Tensor matrices(constant.dtype(), shape);
  const auto element_bytes = static_cast<int64_t>(size_of(constant.dtype()));
  std::byte* to = matrices.data();
  for (int64_t i = 0; i < order.matrices; ++i) {
    const int64_t start = order.offset + (i * order.matrix_stride);
    to = gather_matrix(order, form.data() + (start * element_bytes), element_bytes, to);
  }
  const Tensor original = compute(back, std::array<const Tensor*, 1>{&matrices})[0];
  const std::byte flip = order.flipped ? std::byte{0x80} : std::byte{0};
  std::transform(original.data(), original.data() + original.byte_size(), constant.data(),
                 [flip](std::byte byte) { return byte ^ flip; });
}

}  // namespace

Constant restore(DataType dtype, const Shape& shape, const Reordering& reordering, Tensor form) {
  const auto room = static_cast<int64_t>(form.byte_size() / size_of(dtype));
  if (!is_possible(reordering, element_count(shape), room)) {
    fail(ErrorCode::malformed, "the layout of a constant {}{} does not fit its bytes",
         name_of(dtype), to_string(shape));
  }
  return {dtype, shape,
          [reordering, form = std::move(form)](Tensor& to) { undo(reordering, form, to); }};
}

}  // namespace trivet

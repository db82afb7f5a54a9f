// The checks of the kernels that combine, normalise or choose along an axis or over windows.
#include "kernels/validation/checks.h"

namespace trivet::kernels::validation {
namespace {

// Of a kernel that makes [outer, inner] from [outer, count, inner].
template <class Kernel>
bool is_reduction(const Kernel& kernel) {
  return is_sound(kernel.results) && divides(kernel.inner, kernel.results.total) &&
         fits(kernel.results.total, kernel.count);
}

template <class Kernel>
bool has_rows(const Kernel& kernel) {
  return is_sound(kernel.rows) && fits_nonzero(kernel.rows.total, kernel.columns);
}

bool are_sound(const PixelRuns& runs) {
  return is_sound(runs.pixels) && fits_nonzero(runs.images, runs.pixels.total, runs.channels);
}

}  // namespace

bool check(const Reduce& kernel, const Context& context) {
  return context.has(Reduce::input, Reduce::output) && is_reduction(kernel) &&
         is_sound(kernel.reduction);
}

bool check(const Softmax& kernel, const Context& context) {
  return context.has(Softmax::input, Softmax::output) && has_rows(kernel) &&
         are_flags(kernel.logarithm);
}

bool check(const LayerNorm& kernel, const Context& context) {
  return context.has(LayerNorm::input, LayerNorm::output) && has_rows(kernel) &&
         are_flags(kernel.centred);
}

bool check(const ChannelMoments& kernel, const Context& context) {
  return context.has(ChannelMoments::input, ChannelMoments::moments) && are_sound(kernel.runs);
}

bool check(const GroupNorm& kernel, const Context& context) {
  return context.has(GroupNorm::input, GroupNorm::moments, GroupNorm::output) &&
         are_sound(kernel.runs) && divides(kernel.group_size, kernel.runs.channels) &&
         is_sound(kernel.activation);
}

bool check(const Pool& kernel, const Context& context) {
  const Volume& volume = kernel.volume;
  return context.has(Pool::input, Pool::output) && is_sound(volume, kernel.channels) &&
         is_flat(volume) && covers(kernel.pixels, volume.output_pixels()) &&
         fits_nonzero(kernel.pixels.total, kernel.channels) && is_sound(kernel.reduction) &&
         are_flags(kernel.count_padding) && fits_signed(kernel.y_pad_end) &&
         fits_signed(kernel.x_pad_end);
}

bool check(const SelectDetections& kernel, const Context& context) {
  using enum SelectDetections::Operand;
  constexpr int64_t kLargest = std::numeric_limits<int32_t>::max();  // they are numbered in int32
  const auto [first_class, classes] = kernel.classes;
  return context.has(boxes, scores, found_boxes, found_classes, found_scores, count) &&
         is_within(kernel.box_count, 0, kLargest) && is_within(classes, 1, kLargest) &&
         is_within(first_class, 0, classes - 1) && is_within(kernel.most, 0, kLargest) &&
         fits_nonzero(kernel.batch, kernel.classes_per_box) &&
         fits(kernel.batch, kernel.box_count, classes) &&
         fits(kernel.batch, kernel.most, kernel.classes_per_box) && are_flags(kernel.by_class) &&
         context.keeps_apart(boxes, found_boxes);
}

bool check(const IntegerPool& kernel, const Context& context) {
  const bool picks = is_one_of(kernel.pool.reduction, Reduction::minimum, Reduction::maximum);
  return check(kernel.pool, context) && is_narrow(kernel.dtype) &&
         is_level_of(kernel.dtype, kernel.zero_point) && is_sound(kernel.levels, kernel.result) &&
         (!picks || size_of(kernel.result) == size_of(kernel.dtype));
}

bool check(const IntegerSoftmax& kernel, const Context& context) {
  return context.has(IntegerSoftmax::input, IntegerSoftmax::powers, IntegerSoftmax::output) &&
         has_rows(kernel) && is_narrow(kernel.dtype) && is_sound(kernel.levels, kernel.result);
}

bool check(const IntegerArgExtreme& kernel, const Context& context) {
  return context.has(IntegerArgExtreme::input, IntegerArgExtreme::output) && is_reduction(kernel) &&
         is_narrow(kernel.dtype) && are_flags(kernel.largest, kernel.last_of_equals);
}

}  // namespace trivet::kernels::validation

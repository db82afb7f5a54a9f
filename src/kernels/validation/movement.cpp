// The checks of the kernels that move elements. Those that use memcpy must not be given overlaps.
#include "kernels/validation/checks.h"

namespace trivet::kernels::validation {

bool check(const Copy& kernel, const Context& context) {
  return context.has(Copy::input, Copy::output) && is_sound(kernel.walk, Copy::input) &&
         covers(kernel.elements, kernel.walk.size()) && is_word_size(kernel.element_size) &&
         context.keeps_apart(Copy::input, Copy::output);
}

bool check(const Gather& kernel, const Context& context) {
  const int64_t slices = kernel.slices.total;
  return context.has(Gather::input, Gather::indices, Gather::output) && is_sound(kernel.slices) &&
         divides(kernel.index_count, slices) && fits(slices, kernel.slice_bytes) &&
         fits(slices / kernel.index_count, kernel.axis_size, kernel.slice_bytes) &&
         context.keeps_apart(Gather::input, Gather::output);
}

bool check(const Scatter& kernel, const Context& context) {
  return context.has(Scatter::earlier, Scatter::indices, Scatter::updates, Scatter::later) &&
         fits_nonzero(kernel.axis_size, kernel.slice_bytes) &&
         fits(kernel.index_count, kernel.slice_bytes);
}

bool check(const GatherElements& kernel, const Context& context) {
  return context.has(GatherElements::input, GatherElements::indices, GatherElements::output) &&
         is_sound(kernel.walk) && is_dense(kernel.walk, GatherElements::indices) &&
         covers(kernel.elements, kernel.walk.size()) &&
         fits(kernel.axis_size, kernel.axis_stride) && is_word_size(kernel.element_size);
}

bool check(const Resample& kernel, const Context& context) {
  return context.has(Resample::input, Resample::indices, Resample::weights, Resample::output) &&
         is_resampling(kernel) && fits(kernel.output_size, kernel.taps);
}

}  // namespace trivet::kernels::validation

// The checks of the kernels that work element by element.
#include "kernels/integer/packs.h"
#include "kernels/scalar_math.h"
#include "kernels/validation/checks.h"

namespace trivet::kernels::validation {
namespace {

bool has_loop(BinaryFunction function, DataType dtype) {
  using enum DataType;
  if (function > BinaryFunction::less_equal) {
    return false;
  }
  if (dtype == f32) {
    return has_micro_kernel(function) || is_comparison(function);
  }
  return picks_narrow_integers(function, dtype) ||
         (has_scalar_loop(function) && is_one_of(dtype, i32, i64, u8, boolean));
}

bool is_sound_step(const Chain& chain, size_t index, const Context& context) {
  const auto is_ready = [&](size_t source) {
    return source < Chain::kMostInputs ? context.has(source) : source < Chain::kMostInputs + index;
  };
  const Chain::Step& step = chain.steps[index];
  if (!are_flags(step.binary) || !is_sound(step.activation) || !is_ready(step.left)) {
    return false;
  }
  if (step.binary) {
    return has_micro_kernel(step.function) && is_ready(step.right);
  }
  // The unary micro-kernel cannot repeat an element.
  const auto& [count, strides] = chain.walk.columns();
  return step.left >= Chain::kMostInputs || count == 1 || strides[step.left] == 1;
}

}  // namespace

bool check(const Unary& kernel, const Context& context) {
  return context.has(Unary::input, Unary::output) && is_sound(kernel.elements) &&
         is_sound(kernel.activation);
}

bool check(const Binary& kernel, const Context& context) {
  return context.has(Binary::left, Binary::right, Binary::output) &&
         is_broadcast(kernel.walk, kernel.elements) && has_loop(kernel.function, kernel.dtype) &&
         is_sound(kernel.activation);
}

bool check(const Select& kernel, const Context& context) {
  return context.has(Select::condition, Select::if_true, Select::if_false, Select::output) &&
         is_broadcast(kernel.walk, kernel.elements) && is_word_size(kernel.element_size);
}

bool check(const Cast& kernel, const Context& context) {
  return context.has(Cast::input, Cast::output) && is_sound(kernel.elements) &&
         kernel.from <= DataType::boolean && kernel.to <= DataType::boolean;
}

bool check(const Chain& kernel, const Context& context) {
  bool sound = context.has(Chain::output) && is_broadcast(kernel.walk, kernel.elements) &&
               is_within(kernel.step_count, 1, Chain::kMostSteps);
  for (size_t i = 0; sound && i < kernel.step_count; ++i) {
    sound = is_sound_step(kernel, i, context);
  }
  return sound;
}

}  // namespace trivet::kernels::validation

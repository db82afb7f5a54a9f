#include "kernels/integer/elementwise.h"

#include "kernels/integer/elements.h"

namespace trivet::kernels {
namespace {

// Sums that stay in the first-level cache between two micro-kernels.
constexpr int64_t kSumsAtOnce = 2048;

bool suits_micro_kernel(const IntegerBinary::Term& term) {
  return size_of(term.dtype) == 1 && term.weight >= -kMaxByteWeight &&
         term.weight <= kMaxByteWeight;
}

void combine_bytes(const IntegerBinary& kernel, const Task& task) {
  const Walk<3>& walk = kernel.walk;
  walk.for_each_block(kernel.elements[task.index], [&](const Walk<3>::Offsets& at, Extent extent) {
    const auto rows_of = [&](size_t operand) {
      return ByteRows{task.data<uint8_t>(operand) + at[operand], walk.rows().strides[operand]};
    };
    const auto term = [&](size_t operand) {
      const auto& [dtype, zero_point, weight] = kernel.terms[operand];
      return ByteTerm{.bytes = {rows_of(operand), walk.columns().strides[operand] == 0},
                      .flip = flip_of(dtype),
                      .zero_point = zero_point + flip_of(dtype),
                      .weight = weight};
    };
    task.micro->integer.combine({term(IntegerBinary::left), term(IntegerBinary::right),
                                 kernel.product, kernel.multiplier, kernel.levels},
                                rows_of(IntegerBinary::output), extent);
  });
}

void combine_any(const IntegerBinary kernel, const Task& task) {  // NOLINT: a copy has no aliases
  const Integers a{task.operands[IntegerBinary::left], kernel.terms[0].dtype};
  const Integers b{task.operands[IntegerBinary::right], kernel.terms[1].dtype};
  const Integers y{task.operands[IntegerBinary::output], kernel.result};
  kernel.walk.for_each(kernel.elements[task.index], [&](const auto& at) {
    const auto term = [&](const Integers& x, size_t operand) {
      const IntegerBinary::Term& own = kernel.terms[operand];
      return static_cast<uint64_t>(x[at[operand]] - own.zero_point) * own.weight;
    };
    const uint64_t first = term(a, IntegerBinary::left);
    const uint64_t second = term(b, IntegerBinary::right);
    const auto sum = static_cast<int64_t>(kernel.product ? first * second : first + second);
    y.set(at[IntegerBinary::output], requantize(sum, kernel.multiplier, kernel.levels));
  });
}

}  // namespace

Footprint IntegerBinary::footprint() const {
  return {{reads(walk.reach(left) + 1, size_of(terms[left].dtype)),
           reads(walk.reach(right) + 1, size_of(terms[right].dtype)),
           writes(walk.reach(output) + 1, size_of(result))}};
}

Fault IntegerBinary::run(const Task& task) const {
  if (suits_micro_kernel(terms[left]) && suits_micro_kernel(terms[right]) && size_of(result) == 1) {
    combine_bytes(*this, task);
  } else {
    combine_any(*this, task);
  }
  return {};
}

Footprint Lookup::footprint() const {
  return {{reads(elements.total, size_of(dtype)),
           reads(int64_t{1} << (8 * size_of(dtype)), entry_size),
           writes(elements.total, entry_size)}};
}

Fault Lookup::run(const Task& task) const {
  const Span span = elements[task.index];
  if (size_of(dtype) == 1 && entry_size == 1) {
    task.micro->integer.look_up(task.data<uint8_t>(input) + span.first, flip_of(dtype),
                                task.data<uint8_t>(table), task.data<uint8_t>(output) + span.first,
                                span.size());
    return {};
  }
  with_word(entry_size, [&]<class Word>(Word) {
    const Integers x{task.operands[input], dtype};
    const Word* entries = task.data<Word>(table) - levels_of(dtype).low;
    Word* y = task.data<Word>(output);
    for (int64_t i = span.first; i < span.last; ++i) {
      y[i] = entries[x[i]];
    }
  });
  return {};
}

Footprint IntegerResample::footprint() const {
  return {.operands = {reads(slices.total / output_size * axis_size * slice_size),
                       reads(2 * output_size, sizeof(int64_t)), reads(2 * output_size),
                       writes(slices.total * slice_size, last ? 1 : sizeof(int32_t))},
          .scratch_floats = kSumsAtOnce};
}

Fault IntegerResample::run(const Task& task) const {
  const IntegerMicroKernels& micro = task.micro->integer;
  const RowsOf<const int32_t> x{task.data<int32_t>(input), slice_size};
  const Span span = slices[task.index];
  for (int64_t slice = span.first; slice < span.last; ++slice) {
    const int64_t* pair = task.data<int64_t>(indices) + (2 * (slice % output_size));
    const std::array sources = {pair[0], pair[1]};  // a copy stays as it was checked
    const int32_t* shares = task.data<int32_t>(weights) + (2 * (slice % output_size));
    for (const int64_t source : sources) {
      if (const Fault fault = check_index(source, 0, axis_size); fault.happened) {
        return fault;
      }
    }
    for (int64_t i = 0; i < slice_size; i += kSumsAtOnce) {
      const auto along = x.from(slice / output_size * axis_size, i);
      const int64_t count = lesser(kSumsAtOnce, slice_size - i);
      const int64_t place = (slice * slice_size) + i;
      int32_t* sums =
          last ? reinterpret_cast<int32_t*>(task.scratch) : task.data<int32_t>(output) + place;
      micro.blend({along[sources[0]], shares[0]}, {along[sources[1]], shares[1]}, sums, count);
      if (last) {
        micro.requantize(sums, offset, multiplier, levels, task.data<uint8_t>(output) + place,
                         count);
      }
    }
  }
  return {};
}

}  // namespace trivet::kernels

#include "kernels/elementwise.h"

#include "base/convert.h"
#include "kernels/integer/packs.h"
#include "kernels/scalar_math.h"

namespace trivet::kernels {
namespace {

template <class T>
void run_scalar(const Binary& kernel, const Task& task) {
  const T* a = task.data<T>(Binary::left);
  const T* b = task.data<T>(Binary::right);
  const BinaryFunction function = kernel.function;
  const auto run = [&](auto* y, const auto& calculate) {
    kernel.walk.for_each(kernel.elements[task.index], [=](const auto& at) {
      y[at[Binary::output]] = calculate(function, a[at[Binary::left]], b[at[Binary::right]]);
    });
  };
  if (is_comparison(function)) {
    run(task.data<uint8_t>(Binary::output), [](auto... args) { return compare<T>(args...); });
  } else {
    run(task.data<T>(Binary::output), [](auto... args) { return combine<T>(args...); });
  }
}

template <bool kLargest, class T>
void run_picking(const Binary& kernel, const Task& task) {
  const Walk<3>::Offsets down = kernel.walk.rows().strides;
  const int64_t a_step = kernel.walk.columns().strides[Binary::left];
  const int64_t b_step = kernel.walk.columns().strides[Binary::right];
  kernel.walk.for_each_block(
      kernel.elements[task.index], [=, &task](Walk<3>::Offsets at, Extent extent) {
        for (int64_t row = 0; row < extent.rows; ++row) {
          const auto row_of = [&](size_t i) { return task.data<T>(i) + at[i] + (row * down[i]); };
          const T* a = row_of(Binary::left);
          const T* b = row_of(Binary::right);
          T* y = row_of(Binary::output);
          const Pack<T> first_a = Pack<T>::all(*a);
          const Pack<T> first_b = Pack<T>::all(*b);
          int64_t i = 0;
          for (; i + Pack<T>::kSize <= extent.columns; i += Pack<T>::kSize) {
            pick<kLargest>(a_step == 0 ? first_a : Pack<T>::load(a + i),
                           b_step == 0 ? first_b : Pack<T>::load(b + i))
                .store(y + i);
          }
          for (; i < extent.columns; ++i) {
            y[i] = pick<kLargest>(a[i * a_step], b[i * b_step]);
          }
        }
      });
}

void run_vectorised(const Binary& kernel, const Task& task) {
  const Walk<3>& walk = kernel.walk;
  const auto run_block = [&](const Walk<3>::Offsets& at, Extent extent) {
    const auto rows_of = [&](size_t operand) {
      return Rows{task.data(operand) + at[operand], walk.rows().strides[operand]};
    };
    const auto broadcast = [&](size_t operand) {
      return Broadcast{rows_of(operand), walk.columns().strides[operand] == 0};
    };
    task.micro->binary(kernel.function, broadcast(Binary::left), broadcast(Binary::right),
                       rows_of(Binary::output), extent);
    activate_rows(*task.micro, kernel.activation, rows_of(Binary::output), extent);
  };
  // In pieces that are still in the first-level cache when the activation reads them.
  constexpr int64_t kPiece = 4096;
  const Span span = kernel.elements[task.index];
  for (int64_t first = span.first; first < span.last; first += kPiece) {
    walk.for_each_block({first, lesser(first + kPiece, span.last)}, run_block);
  }
}

}  // namespace

Fault Unary::run(const Task& task) const {
  const Span span = elements[task.index];
  task.micro->unary(activation, {task.data(input) + span.first}, {task.data(output) + span.first},
                    {1, span.size()});
  return {};
}

Footprint Binary::footprint() const {
  const auto size = static_cast<int64_t>(size_of(dtype));
  return {{reads(walk.reach(left) + 1, size), reads(walk.reach(right) + 1, size),
           writes(walk.reach(output) + 1, is_comparison(function) ? 1 : size)}};
}

Fault Binary::run(const Task& task) const {
  if (dtype == DataType::f32) {
    (is_comparison(function) ? run_scalar<float> : run_vectorised)(*this, task);
  } else if (picks_narrow_integers(function, dtype)) {
    with_narrow_type(dtype, [&]<class T>(T) {
      (function == BinaryFunction::maximum ? run_picking<true, T> : run_picking<false, T>)(*this,
                                                                                           task);
    });
  } else if (dtype == DataType::i64) {
    run_scalar<int64_t>(*this, task);
  } else if (dtype == DataType::i32) {
    run_scalar<int32_t>(*this, task);
  } else {
    run_scalar<uint8_t>(*this, task);
  }
  return {};
}

Footprint Select::footprint() const {
  return {{reads(walk.reach(condition) + 1, 1), reads(walk.reach(if_true) + 1, element_size),
           reads(walk.reach(if_false) + 1, element_size), writes(elements.total, element_size)}};
}

Fault Select::run(const Task& task) const {
  with_word(element_size, [&]<class Word>(Word) {
    const auto* chosen = task.data<uint8_t>(condition);
    const Word* a = task.data<Word>(if_true);
    const Word* b = task.data<Word>(if_false);
    Word* y = task.data<Word>(output);
    walk.for_each(elements[task.index], [=](const auto& at) {
      // A mask, not a branch: conditions that come from data are not predictable.
      const auto mask = static_cast<Word>(Word{0} - Word{chosen[at[condition]] != 0});
      y[at[output]] = (a[at[if_true]] & mask) | (b[at[if_false]] & ~mask);
    });
  });
  return {};
}

Footprint Cast::footprint() const {
  return {{reads(elements.total, size_of(from)), writes(elements.total, size_of(to))}};
}

Fault Cast::run(const Task& task) const {
  const Span span = elements[task.index];
  if (from == DataType::f16 && to == DataType::f32) {
    const uint16_t* x = task.data<uint16_t>(input) + span.first;
    task.micro->blocks.from_halves({x}, {task.data(output) + span.first}, {1, span.size()}, x);
    return {};
  }
  if (from == DataType::f32 && to == DataType::f16) {
    task.micro->blocks.to_halves(task.data(input) + span.first,
                                 task.data<uint16_t>(output) + span.first, span.size());
    return {};
  }
  with_element_type(from, [&]<class From>(From) {
    with_element_type(to, [&]<class To>(To) {
      const From* x = task.data<From>(input);
      To* y = task.data<To>(output);
      for (int64_t i = span.first; i < span.last; ++i) {
        y[i] = convert<To>(x[i]);
      }
    });
  });
  return {};
}

}  // namespace trivet::kernels

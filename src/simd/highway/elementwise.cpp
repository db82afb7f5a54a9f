// The micro-kernels that map, combine and copy elements.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/highway/elementwise.cpp"
#include <hwy/foreach_target.h>

#include "simd/highway/math-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {
namespace {

// One row of an operand, as vectors.
struct Loaded {
  const float* row;

  template <class Lanes>
  HWY_INLINE Vector at(int64_t offset, Lanes lanes) const {
    return lanes.load(row + offset);
  }
  static HWY_INLINE Loaded of(ConstRows rows, int64_t index) { return {rows[index]}; }
};

struct Repeated {
  Vector value;

  template <class Lanes>
  HWY_INLINE Vector at(int64_t /*offset*/, Lanes /*lanes*/) const {
    return value;
  }
  static HWY_INLINE Repeated of(ConstRows rows, int64_t index) { return {splat(*rows[index])}; }
};

// y = function(operands...), each operand read as its Reader says.
template <class... Readers, class Function, class... Operands>
HWY_NOINLINE void map(Rows y, Extent extent, Function function, Operands... operands) {
  for (int64_t row = 0; row < extent.rows; ++row) {
    [&](float* out, Readers... readers) TRIVET_INLINED {
      for_each_vector(extent.columns, [&](int64_t offset, auto lanes) TRIVET_INLINED {
        lanes.store(function(readers.at(offset, lanes)...), out + offset);
      });
    }(y[row], Readers::of(operands, row)...);
  }
}

// The same for a function that is a long chain of dependent steps. Several vectors go through it
// side by side, or the processor would mostly wait.
template <class Function>
HWY_NOINLINE void map_interleaved(Rows y, Extent extent, Function function, ConstRows x) {
  constexpr int kVectors = 4;
  if (x.stride == extent.columns && y.stride == extent.columns) {
    extent = {1, extent.rows * extent.columns};
  }
  const int64_t whole = extent.columns - (extent.columns % (kVectors * kLanes));
  for (int64_t row = 0; row < extent.rows; ++row) {
    for (int64_t offset = 0; offset < whole; offset += kVectors * kLanes) {
      Vector results[kVectors];
      TRIVET_UNROLLED
      for (int v = 0; v < kVectors; ++v) {
        results[v] = function(AllLanes::load(x[row] + offset + (v * kLanes)));
      }
      TRIVET_UNROLLED
      for (int v = 0; v < kVectors; ++v) {
        AllLanes::store(results[v], y[row] + offset + (v * kLanes));
      }
    }
  }
  if (whole < extent.columns) {
    map<Loaded>(y.from(0, whole), {extent.rows, extent.columns - whole}, function,
                x.from(0, whole));
  }
}

template <UnaryFunction kFunction>
HWY_INLINE Vector activate(Vector x, Vector alpha, Vector beta) {
  using Function = UnaryFunction;
  const Vector zero = splat(0);
  const Vector one = splat(1);
  switch (kFunction) {
    case Function::clamp:
      return clamp(x, alpha, beta);
    case Function::leaky_relu:
      return hn::IfThenElse(x < zero, alpha * x, x);
    case Function::hard_sigmoid:
      return clamp(hn::MulAdd(alpha, x, beta), zero, one);
    case Function::hard_swish:
      return x * clamp(hn::MulAdd(alpha, x, beta), zero, one);
    case Function::sigmoid:
      return times_sigmoid(one, x);
    case Function::silu:
      return times_sigmoid(x, alpha * x);
    case Function::tanh:
      return tanh(x);
    case Function::gelu:
      return x * hn::MulAdd(erf(x * splat(kernels::kSqrtHalf)), splat(0.5F), splat(0.5F));
    case Function::gelu_tanh:
      return times_sigmoid(x, x * polynomial(kernels::kGeluTanh, x * x));
    case Function::elu:
      return hn::IfThenElse(x < zero, alpha * expm1(x), x);
    case Function::softplus:
      return at_least(x, zero) + log1p(bounded_exp(hn::Neg(hn::Abs(x))));
    case Function::negate:
      return hn::Neg(x);
    case Function::abs:
      return hn::Abs(x);
    case Function::reciprocal:
      return one / x;
    case Function::sqrt:
      return hn::Sqrt(x);
    case Function::exp:
      return exp(x);
    case Function::log:
      return log(x);
    case Function::erf:
      return erf(x);
    case Function::floor:
      return hn::Floor(x);
    case Function::ceil:
      return hn::Ceil(x);
    case Function::round:
      return hn::Round(x);
    case Function::sin:
    case Function::cos:
      return sine_or_cosine<kFunction>(x);
    default:
      return x;
  }
}

template <UnaryFunction kFunction>
void unary_of(const Activation& activation, ConstRows x, Rows y, Extent extent) {
  const auto function = [activation](Vector v) TRIVET_INLINED {
    return activate<kFunction>(v, splat(activation.alpha), splat(activation.beta));
  };
  map_interleaved(y, extent, function, x);
}

template <size_t... kFunctions>
constexpr auto unary_table(std::index_sequence<kFunctions...> /*functions*/) {
  return std::array{&unary_of<static_cast<UnaryFunction>(kFunctions)>...};
}

void unary(const Activation& activation, ConstRows x, Rows y, Extent extent) {
  static constexpr auto kTable =
      unary_table(std::make_index_sequence<static_cast<size_t>(UnaryFunction::cos) + 1>());
  kTable[static_cast<size_t>(activation.function)](activation, x, y, extent);
}

void binary(BinaryFunction function, Broadcast a, Broadcast b, Rows y, Extent extent) {
  const auto run = [&](auto combine) HWY_ATTR {
    if (a.repeated) {
      (b.repeated ? map<Repeated, Repeated>(y, extent, combine, a.rows, b.rows)
                  : map<Repeated, Loaded>(y, extent, combine, a.rows, b.rows));
    } else {
      (b.repeated ? map<Loaded, Repeated>(y, extent, combine, a.rows, b.rows)
                  : map<Loaded, Loaded>(y, extent, combine, a.rows, b.rows));
    }
  };
  switch (function) {
    case BinaryFunction::add:
      return run([](auto u, auto v) TRIVET_INLINED { return u + v; });
    case BinaryFunction::subtract:
      return run([](auto u, auto v) TRIVET_INLINED { return u - v; });
    case BinaryFunction::multiply:
      return run([](auto u, auto v) TRIVET_INLINED { return u * v; });
    case BinaryFunction::divide:
      return run([](auto u, auto v) TRIVET_INLINED { return u / v; });
    case BinaryFunction::minimum:
      return run([](auto u, auto v) TRIVET_INLINED { return minimum(u, v); });
    case BinaryFunction::maximum:
      return run([](auto u, auto v) TRIVET_INLINED { return maximum(u, v); });
    default:
      return run([](auto u, auto v)
                     TRIVET_INLINED { return hn::IfThenElse(u < splat(0), u * v, u); });
  }
}

void multiply_add(ConstRows a, Broadcast b, ConstRows c, Rows y, Extent extent) {
  const auto fused = [](auto u, auto v, auto w) TRIVET_INLINED { return hn::MulAdd(u, v, w); };
  if (b.repeated) {
    map<Loaded, Repeated, Loaded>(y, extent, fused, a, b.rows, c);
  } else {
    map<Loaded, Loaded, Loaded>(y, extent, fused, a, b.rows, c);
  }
}

void copy(Broadcast x, Rows y, Extent extent) {
  const auto same = [](auto v) TRIVET_INLINED { return v; };
  if (x.repeated) {
    map<Repeated>(y, extent, same, x.rows);
  } else {
    map<Loaded>(y, extent, same, x.rows);
  }
}

}  // namespace

void add_elementwise(kernels::MicroKernels& table) {
  table.unary = unary;
  table.binary = binary;
  table.multiply_add = multiply_add;
  table.copy = copy;
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#include "ops/inference.h"

#include <algorithm>
#include <array>

#include "base/elements.h"
#include "base/limits.h"
#include "graph/graph_data.h"
#include "ops/geometry.h"

namespace trivet {
namespace {

bool is_among(DataType dtype, Types types) {
  switch (types) {
    case Types::numbers:
      return dtype != DataType::boolean;
    case Types::floats:
      return is_float(dtype);
    case Types::integers:
      return is_integer(dtype);
    case Types::bits:
      return !is_float(dtype);
    case Types::indices:
      return dtype == DataType::i32 || dtype == DataType::i64;
    case Types::booleans:
      return dtype == DataType::boolean;
    default:
      return true;
  }
}

constexpr std::array kTypesNames = {
    "anything",       "numbers", "floats", "integers", "integers or booleans",
    "int32 or int64", "booleans"};

bool may_equal(const Dim& a, const Dim& b) {
  return a == b || !differ(a, b);
}

}  // namespace

void Inference::expect_operands(size_t required, size_t optional) const {
  require(count() <= required + optional, "it takes at most {} operands, but has {}",
          required + optional, count());
  for (size_t i = 0; i < required; ++i) {
    type(i);
  }
}

const ValueType& Inference::type(size_t i) const {
  require(has(i), "operand {} is missing", i);
  return *operands_[i].type;
}

const ValueType& Inference::tensor(size_t i) const {
  const ValueType& found = type(i);
  require(!found.sequence, "operand {} must be a tensor, not a sequence", i);
  return found;
}

DataType Inference::dtype(size_t i, Types allowed) const {
  const DataType found = tensor(i).dtype;
  require(is_among(found, allowed), "operand {} must hold {}, not {}", i,
          kTypesNames[static_cast<size_t>(allowed)], found);
  return found;
}

DataType Inference::shared_dtype(std::initializer_list<size_t> operands, Types allowed) const {
  const size_t first = *operands.begin();
  const DataType shared = dtype(first, allowed);
  for (const size_t i : operands) {
    require(!has(i) || dtype(i) == shared, "operand {} must be {}, as operand {} is", i, shared,
            first);
  }
  return shared;
}

Dims Inference::shape(size_t i, size_t rank) const {
  const std::optional<Dims>& dims = shape(i);
  require(!dims || dims->size() == rank, "operand {} must have {} axes", i, rank);
  return dims ? *dims : unknown_dims(rank);
}

void Inference::expect_shape(size_t i, const Dims& expected) const {
  if (has(i) && shape(i)) {
    require(std::ranges::equal(*shape(i), expected, may_equal), "operand {} must have the shape {}",
            i, expected);
  }
}

void Inference::expect_broadcasts_to(size_t i, const Dims& target) const {
  if (has(i) && shape(i)) {
    const Dims& dims = *shape(i);
    const auto fits = [](const Dim& a, const Dim& b) { return may_equal(a, b) || may_equal(a, 1); };
    require(dims.size() <= target.size() &&
                std::equal(dims.rbegin(), dims.rend(), target.rbegin(), fits),
            "operand {} must broadcast to {}", i, target);
  }
}

void Inference::expect_scalar(size_t i, Types allowed) const {
  if (has(i)) {
    dtype(i, allowed);
    require(!shape(i) || may_equal(product(*shape(i)), 1), "operand {} must have one element", i);
  }
}

Dims Inference::elements(size_t i, size_t length) const {
  const Operand& operand = operands_[i];
  if (operand.data != nullptr) {
    return to_dims(read_elements<int64_t>(*operand.data));
  }
  return operand.contents != nullptr ? *operand.contents : unknown_dims(length);
}

Dim Inference::integer(size_t i) const {
  dtype(i, Types::integers);
  expect_scalar(i);
  return elements(i, 1).front();
}

std::optional<Dims> Inference::list(size_t i) const {
  dtype(i, Types::indices);
  const std::optional<Dims>& dims = shape(i);
  require(!dims || dims->size() <= 1, "operand {} must be a list, with one axis", i);
  const Dim length = dims ? product(*dims) : Dim::unknown();
  if (!length.is_known()) {
    return std::nullopt;
  }
  // The longest are pads, with two numbers for each axis.
  expect_within(Limit::rank, length.value() - (length.value() / 2), "a list of sizes");
  return elements(i, length.value());
}

Dims Inference::list(size_t i, size_t length) const {
  std::optional<Dims> found = list(i);
  require(!found || found->size() == length, "operand {} must list {} numbers", i, length);
  return found ? std::move(*found) : unknown_dims(length);
}

std::optional<std::vector<size_t>> Inference::axes(size_t i, size_t rank) const {
  const std::optional<Dims> found = list(i);
  require(!found || found->size() <= rank, "operand {} lists more than {} axes", i, rank);
  const std::optional<Shape> known = found ? to_shape(*found) : std::nullopt;
  return known ? std::optional(normalize_axes(*known, rank)) : std::nullopt;
}

void Inference::output(DataType dtype, std::optional<Dims> shape) {
  output({.dtype = dtype, .shape = std::move(shape)});
}

Dims unknown_dims(size_t rank) {
  Dims dims(rank, Dim::unknown());
  return dims;
}

Dim product(std::span<const Dim> dims) {
  Dim result = 1;
  for (const Dim& dim : dims) {
    result = result * dim;
  }
  return result;
}

Dim divide_up(const Dim& dim, const Dim& divisor) {
  // The first cannot overflow, and the second keeps a formula provably nonnegative.
  return dim.is_known() ? ((dim - 1) / divisor) + 1 : (dim + (divisor - 1)) / divisor;
}

bool is_below(const Dim& dim, const Dim& bound) {
  if (dim.is_known() && bound.is_known()) {
    return dim.value() < bound.value();
  }
  return (bound - dim - 1).is_provably_nonnegative();
}

bool is_indivisible(const Dim& dim, const Dim& divisor) {
  if (!dim.is_known() || !divisor.is_known()) {
    return false;
  }
  return divisor.value() > 0 ? dim.value() % divisor.value() != 0 : dim.value() != 0;
}

Dim unify(const Dim& a, const Dim& b, const char* what) {
  require(may_equal(a, b), "{} differ: {} and {}", what, a, b);
  const bool second = b.is_known() || a.is_unknown() || (a.is_anonymous() && !b.is_anonymous());
  return second ? b : a;
}

Dim broadcast(const Dim& a, const Dim& b) {
  require(!a.is_known() || !b.is_known() || a == b || a == 1 || b == 1,
          "the sizes {} and {} do not broadcast", a, b);
  return broadcast_size(a, b);
}

std::optional<Dims> broadcast(const std::optional<Dims>& a, const std::optional<Dims>& b) {
  if (!a || !b) {
    return std::nullopt;
  }
  const bool first_is_longer = a->size() >= b->size();
  Dims result = first_is_longer ? *a : *b;
  const Dims& other = first_is_longer ? *b : *a;
  const std::span<Dim> shared = std::span(result).last(other.size());
  for (size_t i = 0; i < other.size(); ++i) {
    shared[i] = broadcast(shared[i], other[i]);
  }
  return result;
}

void expect_activation(const Activation& activation, DataType dtype) {
  require(activation.function == UnaryFunction::identity ||
              (is_float(dtype) && activation.function < UnaryFunction::is_nan),
          "a fused activation must take and give floats");
}

}  // namespace trivet

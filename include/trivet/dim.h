// Sizes that may not be known until a run: integers, symbols and polynomials over them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trivet/data_type.h"
#include "trivet/quantization.h"
#include "trivet/tensor.h"

#pragma GCC visibility push(default)
namespace trivet {

// Symbols stand for integers that are not negative. Arithmetic on known values allocates nothing
// and throws on overflow. Arithmetic on an unknown Dim, or whose formula grows long, is unknown.
class Dim {
 public:
  Dim(int64_t value = 0) : value_(value) {}  // NOLINT(google-explicit-constructor)

  // Symbols of one name are one size: a run in which they differ is refused.
  static Dim symbol(const std::string& name);

  // Nothing is known. A Graph replaces each with a fresh, anonymous symbol.
  static Dim unknown();

  bool is_known() const { return formula_ == nullptr; }
  bool is_unknown() const;
  bool is_symbol() const;
  // Unknown, or involving a symbol that a Graph made up. Their names start with '?'.
  bool is_anonymous() const;
  bool is_provably_nonnegative() const;

  // Throws unless known.
  int64_t value() const;

  // True if the two are provably equal. An unknown Dim equals nothing, itself included.
  bool operator==(const Dim& other) const;

  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator-(const Dim& a, const Dim& b);
  friend Dim operator*(const Dim& a, const Dim& b);
  // Rounds down. Throws on a zero divisor.
  friend Dim operator/(const Dim& a, const Dim& b);
  friend Dim min(const Dim& a, const Dim& b);
  friend Dim max(const Dim& a, const Dim& b);
  // Internal. The size that two give when they are broadcast, for the runs in which they can be. No
  // order, grouping or repetition of such calls changes it.
  friend Dim broadcast_size(const Dim& a, const Dim& b);
  // With those sizes for the symbols of those names.
  friend Dim substitute(const Dim& dim, const std::map<std::string, int64_t>& sizes);
  friend std::string to_string(const Dim& dim);

  struct Formula;  // Internal.

 private:
  int64_t value_ = 0;
  std::shared_ptr<const Formula> formula_;
};

using Dims = std::vector<Dim>;

// True if the two are provably different.
bool differ(const Dim& a, const Dim& b);

Dims to_dims(const Shape& shape);

// The sizes, if all are known.
std::optional<Shape> to_shape(const Dims& dims);

// "[batch, 3, 224, 224]"
std::string to_string(const Dims& dims);

struct ValueType {
  DataType dtype = DataType::f32;
  std::optional<Dims> shape = std::nullopt;  // absent where even the rank is unknown until bind
  bool sequence = false;  // a list of tensors; `shape` then holds for every one of them
  std::shared_ptr<const Quantization> quantization = nullptr;  // null for floats and plain integers
};

// "float32[batch, 1000]"
std::string to_string(const ValueType& type);

}  // namespace trivet
#pragma GCC visibility pop

// Operators that work element by element. Operands broadcast as in NumPy.
#pragma once

#include "trivet/data_type.h"
#include "trivet/functions.h"
#include "trivet/op.h"

#pragma GCC visibility push(default)
namespace trivet::op {

// (x)
struct Unary {
  static const OpKind kind;
  Activation activation;
};

// (a, b) of one type. `activation` follows, on float results only. Integers wrap around.
struct Binary {
  static const OpKind kind;
  BinaryFunction function = BinaryFunction::add;
  Activation activation = {};
};

// (condition, if_true, if_false)
struct Select {
  static const OpKind kind;
};

// (x). Floats become integers by rounding towards zero and saturating at int64's range (uint64's
// for uint64), NaN as 0; integers then narrow by wrapping. Whatever is not zero is true.
struct Cast {
  static const OpKind kind;
  DataType to = DataType::f32;
};

// (x) -> the same bits as another type of the same size.
struct BitCast {
  static const OpKind kind;
  DataType to = DataType::f32;
};

}  // namespace trivet::op
#pragma GCC visibility pop

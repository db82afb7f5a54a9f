// This mirrors BinaryFunction.
// clang-format off
enum {
  kAdd, kSubtract, kMultiply, kDivide, kLesser, kGreater, kPower, kPrelu, kModulo, kRemainder,
  kBitAnd, kBitOr, kBitXor, kShiftLeft, kShiftRight, kEqual, kLess, kLessEqual
};
// clang-format on

// Functions of one float or two, with an activation. An item takes four neighbours.
#include "activation.cl"
#include "binary.cl"

static float4 combine(int function, float4 a, float4 b) {
  switch (function) {
    case kAdd:
      return a + b;
    case kSubtract:
      return a - b;
    case kMultiply:
      return a * b;
    case kDivide:
      return a / b;
    case kLesser:
      return ((a < b) | isnan(a)) ? a : b;
    case kGreater:
      return ((a > b) | isnan(a)) ? a : b;
    default:
      return a < 0 ? a * b : a;
  }
}

kernel void arithmetic(const struct Elementwise p, OPERAND(a), OPERAND(b), OPERAND(y)) {
  const Quad four = find_quad(&p.walk);
  if (four.count == 0) {
    return;
  }
  float4 value = load_floats(AT(float, a) + four.at.x, four.step.x, four.count);
  if (HAS(b)) {
    const float4 b = load_floats(AT(float, b) + four.at.y, four.step.y, four.count);
#ifdef POWER
    value = pow(value, b);
#else
    value = combine(p.function, value, b);
#endif
  }
  store_floats(activate(value, p.shaping), AT(float, y) + four.position, 1, four.count);
}

// The function that a program is built for, which is ACTIVATION.

// This mirrors UnaryFunction.
// clang-format off
enum {
  kIdentity, kClamp, kLeakyRelu, kHardSigmoid, kHardSwish, kSigmoid, kSilu, kTanh, kGelu, kGeluTanh,
  kElu, kSoftplus, kNegate, kAbs, kSign, kReciprocal, kSqrt, kExp, kLog, kErf, kFloor, kCeil, kRound,
  kSin, kCos, kTan, kAsin, kAcos, kAtan, kSinh, kCosh, kAsinh, kAcosh, kAtanh
};
// clang-format on

// Unlike `clamp`, it keeps NaN.
static float4 bounded(float4 x, float low, float high) {
  x = x < low ? (float4)(low) : x;
  return x > high ? (float4)(high) : x;
}

static float4 logistic(float4 x) {
  return 1 / (1 + exp(-x));
}

static float4 activate(float4 x, struct Shaping shaping) {
  const float alpha = shaping.alpha;
  const float beta = shaping.beta;
  // clang-format off
  switch (ACTIVATION) {
    case kClamp: return bounded(x, alpha, beta);
    case kLeakyRelu: return x < 0 ? alpha * x : x;
    case kHardSigmoid: return bounded(alpha * x + beta, 0, 1);
    case kHardSwish: return x * bounded(alpha * x + beta, 0, 1);
    case kSigmoid: return logistic(x);
    case kSilu: return x * logistic(alpha * x);
    case kTanh: return tanh(x);
    case kGelu: return 0.5f * x * erfc(-M_SQRT1_2_F * x);
    case kGeluTanh: return x * logistic(M_SQRT2_F * M_2_SQRTPI_F * (x + 0.044715f * x * x * x));
    case kElu: return x < 0 ? alpha * expm1(x) : x;
    case kSoftplus: return fmax(x, 0.0f) + log1p(exp(-fabs(x)));
    case kNegate: return -x;
    case kAbs: return fabs(x);
    case kSign: return isnan(x) ? x : sign(x);
    case kReciprocal: return 1 / x;
    case kSqrt: return sqrt(x);
    case kExp: return exp(x);
    case kLog: return log(x);
    case kErf: return erf(x);
    case kFloor: return floor(x);
    case kCeil: return ceil(x);
    case kRound: return rint(x);
    case kSin: return sin(x);
    case kCos: return cos(x);
    case kTan: return tan(x);
    case kAsin: return asin(x);
    case kAcos: return acos(x);
    case kAtan: return atan(x);
    case kSinh: return sinh(x);
    case kCosh: return cosh(x);
    case kAsinh: return asinh(x);
    case kAcosh: return acosh(x);
    case kAtanh: return atanh(x);
    default: return x;
  }
  // clang-format on
}

// Softmax, the weights of attention, and layer normalisation. Each may write over its operand.
#include "team.cl"

kernel void softmax(const struct Softmax p, OPERAND(x), OPERAND(y)) {
  local float shared[kLargestGroup];
  const Team team = join_team(p.lines);
  global const float* x = AT(float, x);
  float largest = -INFINITY;
  FOR_SHARE(team, i, at) largest = fmax(largest, x[at]);
  largest = fold_team(team, shared, kMaximum, largest);

  // The largest elements' ones are kept apart, since they could round the rest away.
  float ones = 0;
  float rest = 0;
  FOR_SHARE(team, i, at) {
    const float distance = x[at] - largest;
    ones += distance == 0;
    rest += distance == 0 ? 0 : exp(distance);
  }
  ones = fold_team(team, shared, kSum, ones);
  rest = fold_team(team, shared, kSum, rest);
  const float factor = p.logarithm ? log1p(ones - 1 + rest) : 1 / (ones + rest);
  FOR_SHARE(team, i, at) {
    AT(float, y)[at] = p.logarithm ? x[at] - largest - factor : exp(x[at] - largest) * factor;
  }
}

// In place, on [heads, queries, keys].
kernel void weigh_scores(const struct Scores p, OPERAND(scores), OPERAND(mask)) {
  local float shared[kLargestGroup];
  const Team team = join_team(p.lines);
  global float* scores = AT(float, scores);
  const int seen = p.first_sees + team.line % p.queries;
  const int mask_start = team.count > 0 ? locate(&p.mask, team.line).x : 0;
  float largest = -INFINITY;
  FOR_SHARE(team, i, at) {
    const float shift = HAS(mask) ? AT(float, mask)[mask_start + i * p.mask_step] : 0;
    scores[at] = i < seen ? p.scale * scores[at] + shift : -INFINITY;
    largest = fold(kMaximum, largest, scores[at]);
  }
  largest = fold_team(team, shared, kMaximum, largest);
  float sum = 0;
  FOR_SHARE(team, i, at) {
    scores[at] = exp(scores[at] - largest);
    sum += scores[at];
  }
  const float factor = 1 / fold_team(team, shared, kSum, sum);
  const bool is_blank = p.zero_masked_rows && largest == -INFINITY;
  FOR_SHARE(team, i, at) scores[at] = is_blank ? 0 : scores[at] * factor;
}

kernel void layer_norm(const struct LayerNorm p, OPERAND(x), OPERAND(scale), OPERAND(bias),
                       OPERAND(y)) {
  local float shared[kLargestGroup];
  const Team team = join_team(p.lines);
  global const float* x = AT(float, x);
  float sum = 0;
  FOR_SHARE(team, i, at) sum += p.centred ? x[at] : 0;
  const float mean = fold_team(team, shared, kSum, sum) / p.lines.count;
  float squares = 0;
  FOR_SHARE(team, i, at) squares += (x[at] - mean) * (x[at] - mean);
  const float factor = rsqrt(fold_team(team, shared, kSum, squares) / p.lines.count + p.epsilon);
  FOR_SHARE(team, i, at) {
    const float scaled = (x[at] - mean) * factor * (HAS(scale) ? AT(float, scale)[i] : 1);
    AT(float, y)[at] = HAS(bias) ? scaled + AT(float, bias)[i] : scaled;
  }
}

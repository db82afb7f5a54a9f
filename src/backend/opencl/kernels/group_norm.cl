// Group normalisation, in three steps, so that a few large groups still fill the device.
#include "activation.cl"
#include "team.cl"

static int pixels_in_run(const struct GroupNorm* p, int run) {
  return min(p->run_pixels, p->pixels - run * p->run_pixels);
}

// For each of [images, runs, channels]: its mean, and the sum of the squared distances from that.
kernel void channel_moments(const struct GroupNorm p, OPERAND(x), OPERAND(moments)) {
  local float shared[kLargestGroup];
  Team team = join_team(p.lines);
  const int run = team.line / p.channels % p.runs;
  if (team.count > 0) {
    const int pixel = team.line / p.channels / p.runs * p.pixels + run * p.run_pixels;
    team.first = pixel * p.channels + team.line % p.channels;
    team.count = pixels_in_run(&p, run);
  }
  global const float* x = AT(float, x);
  float sum = 0;
  FOR_SHARE(team, i, at) sum += x[at];
  const float mean = fold_team(team, shared, kSum, sum) / team.count;
  float squares = 0;
  FOR_SHARE(team, i, at) squares += (x[at] - mean) * (x[at] - mean);
  squares = fold_team(team, shared, kSum, squares);
  if (team.leads) {
    AT(float2, moments)[team.line] = (float2)(mean, squares);
  }
}

// The mean, the squares and the count of one of a group's [runs, channels].
static float3 part_of(const struct GroupNorm* p, global const float2* moments, int group, int i) {
  const int groups = p->channels / p->group_channels;
  const int run = i / p->group_channels;
  const int channel = group % groups * p->group_channels + i % p->group_channels;
  return (float3)(moments[(group / groups * p->runs + run) * p->channels + channel],
                  pixels_in_run(p, run));
}

// For each of [images, groups]: its mean, and the reciprocal of its deviation.
kernel void group_moments(const struct GroupNorm p, OPERAND(moments), OPERAND(groups)) {
  local float shared[kLargestGroup];
  const Team team = join_team(p.lines);
  const float count = p.pixels * p.group_channels;
  float sum = 0;
  FOR_SHARE(team, i, at) {
    const float3 part = part_of(&p, AT(float2, moments), team.line, i);
    sum += part.x * part.z;
  }
  const float mean = fold_team(team, shared, kSum, sum) / count;
  float squares = 0;
  FOR_SHARE(team, i, at) {
    const float3 part = part_of(&p, AT(float2, moments), team.line, i);
    squares += part.y + (part.x - mean) * (part.x - mean) * part.z;
  }
  squares = fold_team(team, shared, kSum, squares);
  if (team.leads) {
    AT(float2, groups)[team.line] = (float2)(mean, rsqrt(squares / count + p.epsilon));
  }
}

kernel void group_norm(const struct GroupNorm p, OPERAND(x), OPERAND(groups), OPERAND(scale),
                       OPERAND(bias), OPERAND(y)) {
  const int at = get_global_id(0);
  if (at >= p.size) {
    return;
  }
  const int channel = at % p.channels;
  const int image = at / p.channels / p.pixels;
  const float2 group = AT(float2, groups)[(image * p.channels + channel) / p.group_channels];
  float value = (AT(float, x)[at] - group.x) * group.y;
  value *= HAS(scale) ? AT(float, scale)[channel] : 1;
  value += HAS(bias) ? AT(float, bias)[channel] : 0;
  AT(float, y)[at] = activate((float4)(value), p.shaping).x;
}

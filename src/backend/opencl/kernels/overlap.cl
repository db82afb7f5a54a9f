// The second half of a transposed convolution: each output gathers what the inputs gave it.
#include "activation.cl"
#include "windows.cl"

// The input that meets an output at that tap, or -1.
static int source_of(struct Axis axis, int output, int tap) {
  const int reach = output + axis.pad - tap * axis.dilation;
  const int input = reach / axis.stride;
  return reach >= 0 && input * axis.stride == reach && input < axis.input ? input : -1;
}

// The parts are [input pixels, groups, taps, a group's channels]. An item takes one channel.
kernel void overlap_add(const struct OverlapAdd p, OPERAND(parts), OPERAND(bias), OPERAND(y)) {
  const struct Volume* v = &p.windows.volume;
  const Spot spot = find_spot(&p.windows, 1, 1);
  if (spot.count == 0) {
    return;
  }
  const int taps = v->z.taps * v->y.taps * v->x.taps;
  const int within = spot.channel % p.group_channels;
  global const float* own = AT(float, parts) + (spot.channel - within) * taps + within;
  float sum = HAS(bias) ? AT(float, bias)[spot.channel] : 0;
  for (int kz = 0; kz < v->z.taps; ++kz) {
    const int z = source_of(v->z, spot.z, kz);
    for (int ky = 0; z >= 0 && ky < v->y.taps; ++ky) {
      const int y = source_of(v->y, spot.y, ky);
      for (int kx = 0; y >= 0 && kx < v->x.taps; ++kx) {
        const int x = source_of(v->x, spot.x, kx);
        if (x >= 0) {
          const int pixel = line_at(v, spot.image, z, y) + x;
          const int tap = (kz * v->y.taps + ky) * v->x.taps + kx;
          sum += own[pixel * taps * p.windows.channels + tap * p.group_channels];
        }
      }
    }
  }
  AT(float, y)[spot.at] = activate((float4)(sum), p.shaping).x;
}

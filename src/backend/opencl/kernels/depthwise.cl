// Depthwise convolutions. An item takes four channels of several pixels, which share each weight.
#include "layer.cl"
#include "windows.cl"

// The weights are [taps, channels].
kernel void depthwise(const struct Depthwise p, LAYER_OPERANDS) {
  const Operands in = GATHER_OPERANDS;
  const struct Volume* v = &p.windows.volume;
  const int channels = p.windows.channels;
  const Spot spot = find_spot(&p.windows, 4, kDepthwisePixels);
  if (spot.count == 0) {
    return;
  }
  const int4 zero = data_zero(&p.layer, &in, spot.image);
  const int4 zeros = weights_zeros(&p.layer, &in, spot.channel, spot.count);
  const int2 planes = taps_inside(v->z, spot.z);
  const int2 lines = taps_inside(v->y, spot.y);

  Sums sums[kDepthwisePixels] = {0};
  for (int kz = planes.x; kz < planes.y; ++kz) {
    for (int ky = lines.x; ky < lines.y; ++ky) {
      const int line =
          line_at(v, spot.image, input_at(v->z, spot.z, kz), input_at(v->y, spot.y, ky));
      for (int kx = 0; kx < v->x.taps; ++kx) {
        const int tap = (kz * v->y.taps + ky) * v->x.taps + kx;
        const Factors weights = load_factors(in.weights, p.layer.weights_type,
                                             tap * channels + spot.channel, spot.count, zeros);
#pragma unroll
        for (int i = 0; i < kDepthwisePixels; ++i) {
          const int x = input_at(v->x, min(spot.x + i, v->x.output - 1), kx);
          if (x >= 0 && x < v->x.input) {
            const int at = (line + x) * channels + spot.channel;
            const Factors data = load_factors(in.data, p.layer.data_type, at, spot.count, zero);
            sums[i] = multiply_add(widen(data), widen(weights), sums[i]);
          }
        }
      }
    }
  }
#pragma unroll
  for (int i = 0; i < kDepthwisePixels; ++i) {
    if (spot.x + i < v->x.output) {
      const Place place = {spot.image, spot.channel, spot.at + i * channels, spot.count};
      finish(&p.layer, &in, sums[i], place);
    }
  }
}

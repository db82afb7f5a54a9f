// Pools, of floats and of integers. An item takes four channels of a pixel.
#include "rounding.cl"
#include "windows.cl"

// Runs the statement that follows with `at` on the item's channels of each pixel in its window.
#define FOR_EACH_PIXEL(at, windows, spot)                                                   \
  const struct Volume* v = &(windows).volume;                                               \
  const int2 planes = taps_inside(v->z, spot.z);                                            \
  const int2 lines = taps_inside(v->y, spot.y);                                             \
  const int2 pixels = taps_inside(v->x, spot.x);                                            \
  for (int kz = planes.x; kz < planes.y; ++kz)                                              \
    for (int ky = lines.x; ky < lines.y; ++ky)                                              \
      for (int kx = pixels.x, at = element_at(&(windows), spot, kz, ky, kx); kx < pixels.y; \
           at = element_at(&(windows), spot, kz, ky, ++kx))

static int element_at(const struct Windows* windows, Spot spot, int kz, int ky, int kx) {
  const struct Volume* v = &windows->volume;
  const uint line = line_at(v, spot.image, input_at(v->z, spot.z, kz), input_at(v->y, spot.y, ky));
  return (line + input_at(v->x, spot.x, kx)) * windows->channels + spot.channel;
}

static long count_taps(struct Axis axis, int output, bool padded) {
  const int2 taps = padded ? taps_between(axis, output, -axis.pad, axis.input + axis.pad_end)
                           : taps_inside(axis, output);
  return taps.y - taps.x;
}

static long count_window(const struct Pool* p, Spot spot) {
  const struct Volume* v = &p->windows.volume;
  return count_taps(v->z, spot.z, p->counts_padding) * count_taps(v->y, spot.y, p->counts_padding) *
         count_taps(v->x, spot.x, p->counts_padding);
}

kernel void pool(const struct Pool p, OPERAND(x), OPERAND(y)) {
  const Spot spot = find_spot(&p.windows, 4, 1);
  if (spot.count == 0) {
    return;
  }
  const int reduction = p.folding.reduction;
  float4 total = identity_of(reduction);
  FOR_EACH_PIXEL(at, p.windows, spot) {
    const float4 x = load_floats(AT(float, x) + at, 1, spot.count);
    total = reduction != kMaximum ? total + x : ((total > x) | isnan(total)) ? total : x;
  }
  if (reduction == kMean) {
    total /= (float)count_window(&p, spot);
  }
  store_floats(total, AT(float, y) + spot.at, 1, spot.count);
}

kernel void integer_pool(const struct Pool p, OPERAND(x), OPERAND(y)) {
  const Spot spot = find_spot(&p.windows, 4, 1);
  if (spot.count == 0) {
    return;
  }
  const struct Folding folding = p.folding;
  long4 total = start_folding(folding);
  FOR_EACH_PIXEL(at, p.windows, spot) {
    const long4 x =
        convert_long4(load_levels(AT(uchar, x), folding.type, at, spot.count) - folding.zero_point);
    total = folding.reduction == kMaximum ? max(total, x) : total + x;
  }
  const long count = count_window(&p, spot);
  const int4 levels =
      (int4)(finish_folding(folding, total.x, count), finish_folding(folding, total.y, count),
             finish_folding(folding, total.z, count), finish_folding(folding, total.w, count));
  store_levels(levels, AT(uchar, y), folding.rounding.type, spot.at, spot.count);
}

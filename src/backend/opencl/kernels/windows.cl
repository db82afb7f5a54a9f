// Where an item lies among the results of sliding windows. Neighbours take neighbouring channels.

typedef struct {
  int image;
  int z;
  int y;
  int x;
  int channel;
  int count;  // of the channels from there on; 0 past the last image
  int at;     // in the result
} Spot;

// This item's: up to `channels` of each of `pixels`, side by side.
static Spot find_spot(const struct Windows* windows, int channels, int pixels) {
  const struct Volume* v = &windows->volume;
  const int runs = ceil_divide(windows->channels, channels);
  const int stretches = ceil_divide(v->x.output, pixels);
  const int item = get_global_id(0);
  const int line = item / runs / stretches;
  Spot spot = {line / v->y.output / v->z.output,
               line / v->y.output % v->z.output,
               line % v->y.output,
               item / runs % stretches * pixels,
               item % runs * channels,
               0,
               0};
  if (spot.image < windows->images) {
    spot.count = windows->channels - spot.channel;
    spot.at = (line * v->x.output + spot.x) * windows->channels + spot.channel;
  }
  return spot;
}

static int input_at(struct Axis axis, int output, int tap) {
  return output * axis.stride + tap * axis.dilation - axis.pad;
}

// The first tap that lies at `low` or after it, and the first after those that lie before `high`.
static int2 taps_between(struct Axis axis, int output, int low, int high) {
  const int start = input_at(axis, output, 0);
  const int2 taps =
      (max((int2)(low, high) - start, (int2)(0)) + (axis.dilation - 1)) / axis.dilation;
  return min(taps, (int2)(axis.taps));
}

static int2 taps_inside(struct Axis axis, int output) {
  return taps_between(axis, output, 0, axis.input);
}

// The input's first pixel in a line.
static int line_at(const struct Volume* v, int image, int z, int y) {
  return ((image * v->z.input + z) * v->y.input + y) * v->x.input;
}

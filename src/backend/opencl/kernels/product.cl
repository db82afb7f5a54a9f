// Matrix products and convolutions, as one tiled product whose left operand is gathered on its way
// into local memory. A matrix is an image of one line, under a window of one tap.
//
// A group computes ROWS by COLUMNS, passing STEP of the depth at a time through local memory while
// it fetches the next into registers. An item keeps ITEM_ROWS by ITEM_COLUMNS of sums, in quads
// that alternate with its neighbours', so that their loads and stores are adjacent.
#include "layer.cl"

#define ITEMS_ACROSS (COLUMNS / ITEM_COLUMNS)
#define ITEMS_DOWN (ROWS / ITEM_ROWS)
#define ITEMS (ITEMS_ACROSS * ITEMS_DOWN)

// An item fetches the same quad of the depth from several rows, and the same quad of columns from
// several depths.
#define ROWS_AT_ONCE (ITEMS / (STEP / 4))
#define LEFT_QUADS ((ROWS + ROWS_AT_ONCE - 1) / ROWS_AT_ONCE)
#define DEPTHS_AT_ONCE (ITEMS / (COLUMNS / 4))
#define RIGHT_QUADS ((STEP + DEPTHS_AT_ONCE - 1) / DEPTHS_AT_ONCE)

#define FOR(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)

// A row's first tap. Beyond the last row, its image is negative.
typedef struct {
  int image;
  int z;
  int y;
  int x;
  int zero;
} Patch;

// A place in the depth.
typedef struct {
  int z;
  int y;
  int x;
  int channel;
} Tap;

static Patch find_patch(const struct Product* p, const Operands* in, int row, int first_entry) {
  const struct Volume* v = &p->volume;
  Patch patch = {-1, 0, 0, 0, 0};
  if (row < p->rows) {
    const int line = row / v->x.output;
    const int plane = line / v->y.output;
    patch.image = plane / v->z.output;
    patch.z = plane % v->z.output * v->z.stride - v->z.pad;
    patch.y = line % v->y.output * v->y.stride - v->y.pad;
    patch.x = row % v->x.output * v->x.stride - v->x.pad;
    patch.zero = data_zero(&p->layer, in, first_entry + row / p->layer.rows_in_entry);
  }
  return patch;
}

static Tap find_tap(const struct Product* p, int depth) {
  const int number = depth / p->channels;
  const int line = number / p->volume.x.taps;
  const Tap tap = {line / p->volume.y.taps, line % p->volume.y.taps, number % p->volume.x.taps,
                   depth % p->channels};
  return tap;
}

// This spares the divisions.
static Tap advance(const struct Product* p, Tap tap, int distance) {
  for (tap.channel += distance; tap.channel >= p->channels; tap.channel -= p->channels) {
    if (++tap.x == p->volume.x.taps) {
      tap.x = 0;
      if (++tap.y == p->volume.y.taps) {
        tap.y = 0;
        ++tap.z;
      }
    }
  }
  return tap;
}

// So many channels from a tap on: zeros in the padding, and past the last tap.
static Factors load_tap(const struct Product* p, const Operands* in, int start, Patch patch,
                        Tap tap, int count) {
  const struct Volume* v = &p->volume;
  const uint z = (uint)patch.z + (uint)tap.z * v->z.dilation;
  const uint y = patch.y + tap.y * v->y.dilation;
  const uint x = patch.x + tap.x * v->x.dilation;
  if (patch.image < 0 || tap.z >= v->z.taps || p->depth == 0 || z >= (uint)v->z.input ||
      y >= (uint)v->y.input || x >= (uint)v->x.input) {
    return (Factors)(0);
  }
  const int pixel = ((patch.image * v->z.input + z) * v->y.input + y) * v->x.input + x;
  return load_factors(in->data, p->layer.data_type, start + pixel * p->pixel_stride + tap.channel,
                      count, (int4)(patch.zero));
}

static Factors load_left(const struct Product* p, const Operands* in, int start, Patch patch,
                         Tap tap) {
  if (tap.channel + 4 <= p->channels) {
    return load_tap(p, in, start, patch, tap, 4);
  }
  Factors four = 0;
#pragma nounroll
  for (int i = 0; i < 4; ++i, tap = advance(p, tap, 1)) {
    four = (Factors)(four.yzw, load_tap(p, in, start, patch, tap, 1).x);
  }
  return four;
}

// `starts` are those of the matrix, as the batch gives them.
static Place find_place(const struct Product* p, int4 starts, int row, int column) {
  const Place place = {starts.w + row / p->layer.rows_in_entry,
                       starts.z % p->result_stride + column,
                       starts.z + row * p->result_stride + column, p->columns - column};
  return place;
}

static int partial_at(const struct Product* p, int split, int matrix, int row, int column) {
  return ((split * p->batch.size + matrix) * p->rows + row) * ceil_divide(p->columns, 4) +
         column / 4;
}

// Where the depth is split, it leaves its sums in `partials` for `join_splits`.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void product(const struct Product p,
                                                                       LAYER_OPERANDS,
                                                                       OPERAND(partials)) {
  local Factors left[STEP][ROWS / 4 + 1];  // the spare quad spreads a column over the banks
  local Factors right[STEP][COLUMNS / 4];
  const Operands in = GATHER_OPERANDS;

  const int item = get_local_id(0);
  const int tiles_across = ceil_divide(p.columns, COLUMNS);
  const int tiles_down = ceil_divide(p.rows, ROWS);
  const int first_column = (int)get_group_id(0) % tiles_across * COLUMNS;
  const int first_row = (int)get_group_id(0) / tiles_across % tiles_down * ROWS;
  const int layer = (int)get_group_id(0) / tiles_across / tiles_down;
  const int split = layer % p.splits;
  const int matrix = layer / p.splits;
  const int4 starts = locate(&p.batch, matrix);
  const int first_depth = split * p.split_depth;
  const int last_depth = min(first_depth + p.split_depth, p.depth);

  const int left_row = item / (STEP / 4);
  const int left_depth = item % (STEP / 4) * 4;
  Patch patches[LEFT_QUADS];
  FOR(i, LEFT_QUADS) {
    const int row = left_row + i * ROWS_AT_ONCE;
    patches[i] = find_patch(&p, &in, row < ROWS ? first_row + row : p.rows, starts.w);
  }
  Tap tap = find_tap(&p, first_depth + left_depth);

  const int right_depth = item / (COLUMNS / 4);
  const int right_quad = item % (COLUMNS / 4);
  const Place own = find_place(&p, starts, 0, first_column + right_quad * 4);
  const int4 zeros =
      own.count > 0 ? weights_zeros(&p.layer, &in, own.column, own.count) : (int4)(0);

  const int across = item % ITEMS_ACROSS;
  const int down = item / ITEMS_ACROSS;
  Sums sums[ITEM_ROWS][ITEM_COLUMNS / 4];
  FOR(i, ITEM_ROWS) FOR(j, ITEM_COLUMNS / 4) sums[i][j] = 0;

  // Each turn fetches one step, and multiplies the one before it.
  for (int depth = first_depth; depth < last_depth + STEP; depth += STEP) {
    Factors next_left[LEFT_QUADS];
    Factors next_right[RIGHT_QUADS];
    FOR(i, LEFT_QUADS) {
      next_left[i] =
          depth < last_depth ? load_left(&p, &in, starts.x, patches[i], tap) : (Factors)(0);
    }
    tap = advance(&p, tap, STEP);
    FOR(i, RIGHT_QUADS) {
      const int k = right_depth + i * DEPTHS_AT_ONCE;
      next_right[i] = 0;
      if (k < STEP && depth + k < last_depth && own.count > 0) {
        const int at = starts.y + (depth + k) * p.weights_stride + first_column + right_quad * 4;
        next_right[i] = load_factors(in.weights, p.layer.weights_type, at, own.count, zeros);
      }
    }

    if (depth > first_depth) {
      FOR(k, STEP) FOR(i, ITEM_ROWS / 4) {
        const Terms a = widen(left[k][i * ITEMS_DOWN + down]);
        FOR(j, ITEM_COLUMNS / 4) {
          const Terms b = widen(right[k][j * ITEMS_ACROSS + across]);
          sums[4 * i][j] = multiply_add(a.xxxx, b, sums[4 * i][j]);
          sums[4 * i + 1][j] = multiply_add(a.yyyy, b, sums[4 * i + 1][j]);
          sums[4 * i + 2][j] = multiply_add(a.zzzz, b, sums[4 * i + 2][j]);
          sums[4 * i + 3][j] = multiply_add(a.wwww, b, sums[4 * i + 3][j]);
        }
      }
    }

    barrier(CLK_LOCAL_MEM_FENCE);
    FOR(i, LEFT_QUADS) {
      const int row = left_row + i * ROWS_AT_ONCE;
      if (row < ROWS) {
        ((local Factor*)left[left_depth])[row] = next_left[i].x;
        ((local Factor*)left[left_depth + 1])[row] = next_left[i].y;
        ((local Factor*)left[left_depth + 2])[row] = next_left[i].z;
        ((local Factor*)left[left_depth + 3])[row] = next_left[i].w;
      }
    }
    FOR(i, RIGHT_QUADS) {
      if (right_depth + i * DEPTHS_AT_ONCE < STEP) {
        right[right_depth + i * DEPTHS_AT_ONCE][right_quad] = next_right[i];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  // One copy of the epilogue serves each row in turn, which the sums move up to meet.
#pragma nounroll
  for (int i = 0; i < ITEM_ROWS; ++i) {
    const int row = first_row + (i / 4 * ITEMS_DOWN + down) * 4 + i % 4;
    FOR(j, ITEM_COLUMNS / 4) {
      const int column = first_column + (j * ITEMS_ACROSS + across) * 4;
      if (row < p.rows && column < p.columns && p.splits > 1) {
        AT(Sums, partials)[partial_at(&p, split, matrix, row, column)] = sums[0][j];
      } else if (row < p.rows && column < p.columns) {
        finish(&p.layer, &in, sums[0][j], find_place(&p, starts, row, column));
      }
      FOR(later, ITEM_ROWS - 1) sums[later][j] = sums[later + 1][j];
    }
  }
}

// An item for each quad of the result.
kernel void join_splits(const struct Product p, LAYER_OPERANDS, OPERAND(partials)) {
  const Operands in = GATHER_OPERANDS;
  const int quads = ceil_divide(p.columns, 4);
  const int column = (int)get_global_id(0) % quads * 4;
  const int row = (int)get_global_id(0) / quads % p.rows;
  const int matrix = (int)get_global_id(0) / quads / p.rows;
  if (matrix < p.batch.size) {
    Sums sums = 0;
    for (int split = 0; split < p.splits; ++split) {
      sums = add(sums, AT(Sums, partials)[partial_at(&p, split, matrix, row, column)]);
    }
    finish(&p.layer, &in, sums, find_place(&p, locate(&p.batch, matrix), row, column));
  }
}

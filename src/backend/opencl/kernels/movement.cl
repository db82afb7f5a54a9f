// Kernels that move elements of any type, and the one that blends slices of floats.

#define MOVE_QUAD(type)                                                             \
  store_##type##s(load_##type##s(AT(type, x) + four.at.x, four.step.x, four.count), \
                  AT(type, y) + four.at.y, four.step.y, four.count)

kernel void copy(const struct Copy p, OPERAND(x), OPERAND(y)) {
  const Quad four = find_quad(&p.walk);
  if (four.count == 0) {
    return;
  }
  if (p.element_bytes == 4) {
    MOVE_QUAD(uint);
  } else if (p.element_bytes == 1) {
    MOVE_QUAD(uchar);
  } else if (p.element_bytes == 2) {
    MOVE_QUAD(ushort);
  } else {
    MOVE_QUAD(ulong);
  }
}

// A group turns one square in local memory, so that both its reads and its writes are adjacent.
// The elements have four bytes at most.
kernel void transpose(const struct Transpose p, OPERAND(x), OPERAND(y)) {
  local uint square[kTransposeSide][kTransposeSide + 1];
  const int across = ceil_divide(p.columns, kTransposeSide);
  const int down = ceil_divide(p.rows, kTransposeSide);
  const int left = (int)get_group_id(0) % across * kTransposeSide;
  const int top = (int)get_group_id(0) / across % down * kTransposeSide;
  const int4 starts = locate(&p.batch, (int)get_group_id(0) / across / down);
  for (int i = get_local_id(0); i < kTransposeSide * kTransposeSide; i += get_local_size(0)) {
    const int row = i / kTransposeSide;
    const int column = i % kTransposeSide;
    if (top + row < p.rows && left + column < p.columns) {
      const int at = starts.x + (top + row) * p.row_stride + left + column;
      square[row][column] = load_bits(AT(uchar, x), p.element_bytes, at);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_local_id(0); i < kTransposeSide * kTransposeSide; i += get_local_size(0)) {
    const int row = i % kTransposeSide;
    const int column = i / kTransposeSide;
    if (top + row < p.rows && left + column < p.columns) {
      const int at = starts.y + (left + column) * p.column_stride + top + row;
      store_bits(square[row][column], AT(uchar, y), p.element_bytes, at);
    }
  }
}

static bool is_in_range(const struct Gather* p, long index) {
  return index >= -p->axis_size && index < p->axis_size;
}

// From 0, or -1 if it is out of range. Whichever item finds that first looks for the earliest such
// index, so that the error is always the same.
static int read_index(const struct Gather* p, global const uchar* indices, int at,
                      global struct Fault* fault) {
  long index = load_integer(indices, p->index_type, at);
  if (is_in_range(p, index)) {
    return index < 0 ? index + p->axis_size : index;
  }
  if (atomic_xchg(&fault->happened, 1) == 0) {
    for (int i = 0; is_in_range(p, index = load_integer(indices, p->index_type, i)); ++i) {
    }
    fault->low_bits = as_int2(index).x;
    fault->high_bits = as_int2(index).y;
  }
  return -1;
}

kernel void gather(const struct Gather p, OPERAND(x), OPERAND(indices), OPERAND(y),
                   OPERAND(fault)) {
  const int i = get_global_id(0);
  if (i < p.walk.size) {
    const int4 at = locate(&p.walk, i);
    const int index = read_index(&p, AT(uchar, indices), at.y, AT(struct Fault, fault));
    const ulong bits =
        index < 0 ? 0 : load_bits(AT(uchar, x), p.element_bytes, at.x + index * p.axis_stride);
    store_bits(bits, AT(uchar, y), p.element_bytes, i);
  }
}

// Replaces slices of y's first axis. An item takes one element of each, so the last update wins.
kernel void scatter(const struct Gather p, OPERAND(updates), OPERAND(indices), OPERAND(y),
                    OPERAND(fault)) {
  const int element = get_global_id(0);
  for (int i = 0; element < p.axis_stride && i < p.index_count; ++i) {
    const int index = read_index(&p, AT(uchar, indices), i, AT(struct Fault, fault));
    if (index >= 0) {
      const ulong bits =
          load_bits(AT(uchar, updates), p.element_bytes, i * p.axis_stride + element);
      store_bits(bits, AT(uchar, y), p.element_bytes, index * p.axis_stride + element);
    }
  }
}

kernel void resample(const struct Resample p, OPERAND(x), OPERAND(indices), OPERAND(weights),
                     OPERAND(y)) {
  const int i = get_global_id(0);
  if (i < p.size) {
    const int slice = i / p.inner;
    global const float* line =
        AT(float, x) + slice / p.output_size * p.axis_size * p.inner + i % p.inner;
    const int first = slice % p.output_size * p.taps;
    float sum = 0;
    for (int tap = first; tap < first + p.taps; ++tap) {
      sum += AT(float, weights)[tap] * line[(int)AT(long, indices)[tap] * p.inner];
    }
    AT(float, y)[i] = sum;
  }
}

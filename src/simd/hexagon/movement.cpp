// Copies, fills and table look-ups.
#include "simd/hexagon/micro_kernels.h"
#include "simd/hexagon/vectors.h"

namespace trivet::hvx {
namespace {

using kernels::ByteRows;
using kernels::ConstByteRows;
using kernels::Extent;
using kernels::Factors;

void copy(kernels::Broadcast x, kernels::Rows y, Extent extent) {
  const int bytes = extent.columns * sizeof(float);
  for (int row = 0; row < extent.rows && bytes > 0; ++row) {
    if (x.repeated) {
      uint32_t element = 0;
      __builtin_memcpy(&element, x.rows[row], sizeof(element));
      fill_bytes(y[row], splat(element), bytes);
    } else {
      copy_bytes(y[row], x.rows[row], bytes);
    }
  }
}

void stage(Factors /*quad*/, ConstByteRows x, uint8_t flip, ByteRows y, Extent extent) {
  const Vector flips = splat_byte(flip);
  for (int row = 0; row < extent.rows; ++row) {
    const uint8_t* from = x[row];
    uint8_t* to = y[row];
    for_each_vector(extent.columns, [&](int first, int count) {
      store_first(to + first, load_first(from + first, count) ^ flips, count);
    });
  }
}

// Each vlut32 serves the indices whose top three bits are its last operand. It finds the first 64
// entries of a vector in its even bytes, and the rest in its odd ones.
void look_up(const uint8_t* x, uint8_t flip, const uint8_t* table, uint8_t* y, int64_t size) {
  const Vector flips = splat_byte(flip);
  const std::array<Vector, 2> halves = {Q6_Vb_vshuff_Vb(load(table)),
                                        Q6_Vb_vshuff_Vb(load(table + kBytes))};
  for_each_vector(size, [&](int first, int count) {
    const Vector indices = load_first(x + first, count) ^ flips;
    Vector entries = {};
    unrolled<8>([&](int part) {
      entries = Q6_Vb_vlut32or_VbVbVbR(entries, indices, halves[part / 4], part);
    });
    store_first(y + first, entries, count);
  });
}

}  // namespace

void add_movement(kernels::MicroKernels& micro) {
  micro.copy = copy;
  micro.integer.stage = stage;
  micro.integer.look_up = look_up;
}

}  // namespace trivet::hvx

// Products of unsigned bytes with panels of signed ones: matrices and convolutions.
//
// vrmpy multiplies each lane's four bytes by four in a scalar register, twice a cycle, but only
// takes the lanes as unsigned. So the weights are flipped, which adds 128 to each, and one more
// vrmpy by 128 finds how much that adds to a row's sums. The form for two vectors would need no
// correction, but it needs a splat and occupies both multipliers.
#include "simd/hexagon/micro_kernels.h"
#include "simd/hexagon/rounding.h"

namespace trivet::hvx {
namespace {

using kernels::IntegerProduct;
using kernels::Patches;

constexpr int kStepBytes = 4;

// Enough to keep the multipliers busy while the weights load, with registers left for rounding.
constexpr int kTileRows = 4;

// Whether every step lies at a multiple of 4. A scalar load faults unless it is aligned.
bool has_aligned_steps(const Patches& patches, int rows) {
  auto bits = reinterpret_cast<uintptr_t>(patches.data);
  for (int row = 0; row < rows; ++row) {
    bits |= patches.rows[row];
  }
  for (int run = 0; run < patches.run_count; ++run) {
    bits |= patches.runs[run];
  }
  return bits % kStepBytes == 0;
}

template <bool kAligned>
uint32_t load_step(const uint8_t* data) {
  uint32_t step = 0;
  __builtin_memcpy(&step, __builtin_assume_aligned(data, kAligned ? kStepBytes : 1), kStepBytes);
  return step;
}

// One panel, of so many columns from `first` on.
template <int kVectors, bool kAligned>
class Panel {
 public:
  Panel(const IntegerProduct& product, int first, int columns)
      : product_(product),
        weights_(product.b + (first * product.column_bytes())),
        first_(first),
        deliver_(product.c.from(0, first), columns) {
    if (product.offsets != nullptr) {
      unrolled<kVectors>([&](int i) { offsets_[i] = own(product.offsets, i); });
    }
  }

  void multiply() const {
    const int rows = product_.extent.rows;
    int row = 0;
    for (; row + kTileRows <= rows; row += kTileRows) {
      multiply_tile<kTileRows>(row);
    }
    for (; row < rows; ++row) {
      multiply_tile<1>(row);
    }
  }

 private:
  // One of this panel's vectors, of a padded array that has an element for each column.
  Vector own(const int32_t* columns, int vector) const {
    return load(columns + first_ + (vector * kLanes));
  }

  template <int kRows>
  void multiply_tile(int first_row) const {
    const Patches& patches = product_.a;
    const int runs = patches.run_count;
    const int steps = ceil_divide<int>(patches.run_bytes, kStepBytes);
    const Vector flips = splat_byte(0x80);
    const int8_t* next = weights_;
    std::array<Lanes<kVectors>, kRows> sums;
    std::array<Vector, kRows> excesses = {};
    unrolled<kRows>([&](int row) { sums[row] = offsets_; });

    for (int run = 0; run < runs; ++run) {
      std::array<const uint8_t*, kRows> data;
      unrolled<kRows>([&](int row) {
        data[row] = patches.data + patches.rows[first_row + row] + patches.runs[run];
      });
      for (int step = 0; step < steps; ++step, next += kVectors * kBytes) {
        Lanes<kVectors> weights;
        unrolled<kVectors>([&](int i) { weights[i] = load(next + (i * kBytes)) ^ flips; });
        unrolled<kRows>([&](int row) {
          const uint32_t quad = load_step<kAligned>(data[row] + (step * kStepBytes));
          excesses[row] = Q6_Vuw_vrmpyacc_VuwVubRub(excesses[row], flips, quad);
          unrolled<kVectors>([&](int i) {
            sums[row][i] = Q6_Vuw_vrmpyacc_VuwVubRub(sums[row][i], weights[i], quad);
          });
        });
      }
    }

    unrolled<kRows>([&](int row) {
      unrolled<kVectors>([&](int i) { sums[row][i] -= excesses[row]; });
      deliver_(first_row + row, corrected(sums[row], first_row + row));
    });
  }

  [[gnu::always_inline]] Lanes<kVectors> corrected(Lanes<kVectors> sums, int row) const {
    for (const kernels::Correction& correction : product_.corrections) {
      if (correction.rows != nullptr) {
        const Vector factor = splat(correction.rows[row]);
        unrolled<kVectors>([&](int i) {
          sums[i] += correction.columns != nullptr ? factor * own(correction.columns, i) : factor;
        });
      }
    }
    return sums;
  }

  const IntegerProduct& product_;
  const int8_t* weights_;
  int first_;
  Delivery<kVectors> deliver_;
  Lanes<kVectors> offsets_ = {};
};

void multiply_panels(const IntegerProduct& product) {
  if (product.spills.starts != nullptr || !has_vector_form(product.c)) {
    return kernels::plain_integer_micro_kernels().multiply_panels(product);
  }
  const bool aligned = has_aligned_steps(product.a, product.extent.rows);
  const auto multiply = [&]<int kVectors>(int first, int columns) {
    if (aligned) {
      Panel<kVectors, true>(product, first, columns).multiply();
    } else {
      Panel<kVectors, false>(product, first, columns).multiply();
    }
  };
  for_each_block<kPanels.width / kLanes>(product.extent.columns, multiply);
}

// In every lane.
Vector sum_patch(const Patches& patches, int row) {
  const Vector flips = splat_byte(patches.flip);
  Vector sums = {};
  for (int run = 0; run < patches.run_count; ++run) {
    const uint8_t* data = patches.data + patches.rows[row] + patches.runs[run];
    for_each_vector(patches.run_bytes, [&](int first, int count) {
      const Vector bytes = load_first(data + first, count) ^ flips;
      sums = Q6_Vuw_vrmpyacc_VuwVubRub(sums, Q6_V_vand_QV(Q6_Q_vsetq2_R(count), bytes), 0x01010101);
    });
  }
  for (int distance = kBytes / 2; distance >= 4; distance /= 2) {
    sums += Q6_V_vror_VR(sums, distance);
  }
  return sums;
}

// The totals gather in a vector, since taking a scalar from one stalls the thread.
void sum_patches(const Patches& patches, int64_t rows, int32_t* sums) {
  for_each_block<1>(rows, [&]<int>(int first, int count) {
    Vector totals = {};
    for (int row = first + count - 1; row >= first; --row) {
      totals = Q6_V_vlalign_VVI(totals, sum_patch(patches, row), 4);
    }
    store_lanes<1>(sums + first, {totals}, count);
  });
}

}  // namespace

void add_products(kernels::MicroKernels& micro) {
  micro.integer.multiply_panels = multiply_panels;
  micro.integer.sum_patches = sum_patches;
}

}  // namespace trivet::hvx

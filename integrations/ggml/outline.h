// All that compiling needs to know of some nodes of a ggml graph, and no address. A program is made
// from an Outline alone, so it serves any nodes that have an equal one.
#pragma once

#include <bit>
#include <memory>
#include <vector>

#include "ggml/storage.h"
#include "ggml/view.h"

namespace trivet::ggml {

// A list of elements that steps read or write.
struct Slot {
  enum Kind : uint8_t {
    input,     // read where it lies
    constant,  // a weight
    inner,     // first written whole, and read by these steps alone
    output,    // the same, but read afterwards too
    state,     // written once, in part and in place, as a cache is
  };

  Kind kind = input;
  ggml_type type = GGML_TYPE_F32;
  int64_t size = 0;
  std::shared_ptr<const Weight> weight = nullptr;
  // A state is written in chunks of this size. If it is `shifted`, a run says from which one on.
  int64_t chunk = 0;
  bool shifted = false;

  bool operator==(const Slot&) const = default;
};

// A node that computes. Views, permutes and reshapes are only the Views of such nodes.
struct Step {
  static constexpr size_t kMostSources = 5;

  ggml_op op = GGML_OP_NONE;
  std::array<int32_t, GGML_MAX_OP_PARAMS / sizeof(int32_t)> parameters = {};
  std::array<View, kMostSources> sources = {};
  View result = {};

  bool operator==(const Step&) const = default;

  float real(size_t parameter) const { return std::bit_cast<float>(parameters[parameter]); }
};

struct Outline {
  std::vector<Slot> slots;
  std::vector<Step> steps;

  bool operator==(const Outline&) const = default;
};

// Where a slot's elements are, in the graph in hand.
struct Place {
  Storage* storage = nullptr;  // or else the memory is another backend's
  Buffer memory;
  int64_t first_chunk = 0;  // of a state's write
  size_t written_at = 0;    // the last step that writes it
};

struct Excerpt {
  Outline outline;
  std::vector<Place> places;  // for each slot
  int end = 0;                // the first node that it leaves out
  bool is_volatile = false;   // it has a weight that may change unannounced
};

// The nodes from `first` on, up to one that would write a state again. Throws if one of them is
// not supported.
Excerpt read_excerpt(const ggml_cgraph& graph, int first);

}  // namespace trivet::ggml

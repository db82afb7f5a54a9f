// The last step of an object detector.
#pragma once

#include <cstdint>
#include <optional>

#include "trivet/op.h"

#pragma GCC visibility push(default)
namespace trivet::op {

// (float32 boxes [batch, boxes, 4]: both low coordinates, then both high ones,
//  float32 scores [batch, boxes, first_class + classes])
// -> (boxes [batch, slots, 4], int32 classes [batch, slots], scores [batch, slots],
//     int32 count [batch]), where slots = most * classes_per_box, and those not used hold zeros.
// Candidates that reach the least score are taken best first, up to `most`, unless the intersection
// over union with a rival taken earlier is above `overlap`. A box with no area overlaps nothing.
struct SelectDetections {
  static const OpKind kind;
  int64_t most = 0;
  float least_score = 0;
  float overlap = 0;
  int64_t first_class = 0;  // the scores before it, such as a background's, are not looked at
  // With this, each class of each box is a candidate, whose rivals are of its class; ties go to the
  // lower class, then the lower box. Without, each box is one, by its best score, and all are
  // rivals; ties go to the lower box.
  std::optional<int64_t> most_per_class = std::nullopt;
  // Where boxes are the candidates, each fills so many slots, with its best classes in order.
  int64_t classes_per_box = 1;
};

}  // namespace trivet::op
#pragma GCC visibility pop

// Convolutions and matrix products of bytes. Their operands are IntegerLayer's.
#pragma once

#include "kernels/integer/layer.h"
#include "kernels/integer/weights.h"
#include "kernels/window.h"

namespace trivet::kernels {

// A task takes a block of one plane's pixels, and some columns of one group. It stages the part of
// the input that those see, padding included, and the product reads its patches there in place: a
// run for each row of the kernel. A matrix product is a convolution of one tap along x.
struct IntegerConvolution {
  IntegerLayer layer;
  Volume volume;
  int64_t groups = 1;
  int64_t channels = 0;            // of one group's input
  IntegerPanels panels;            // of one group
  bool weights_per_image = false;  // as in a batch of products
  Split lines;                     // of a plane; a piece is one line, unless `pixels` is whole
  Split pixels;                    // of a line
  Split columns;                   // in whole panels

  int64_t blocks() const {
    return volume.images * volume.z.output * lines.pieces() * pixels.pieces();
  }
  int64_t tasks() const { return blocks() * columns.pieces() * groups; }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

}  // namespace trivet::kernels

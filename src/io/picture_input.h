// Makes a model's input from a picture's file.
#pragma once

#include <string>

#include "io/bytes.h"
#include "trivet/graph.h"
#include "trivet/image.h"

namespace trivet::io {

// With the model's "mean/INPUT" and "std/INPUT", if it has either: numbers between commas, which
// count in pixels.
ImageOptions with_own_normalisation(ImageOptions options, const Metadata& metadata,
                                    const std::string& input);

// By an ImageConverter. But a value that an input of plain integers cannot hold is an error.
Tensor picture_input(Bytes file, DataType dtype, const Dims& shape, const ImageOptions& options,
                     const Quantization* quantization = nullptr);

}  // namespace trivet::io

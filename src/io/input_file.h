// Files of any format that can feed a model's inputs.
#pragma once

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "base/file.h"
#include "io/picture_input.h"
#include "trivet/dim.h"

namespace trivet::io {

struct PictureFile : SharedBytes {};
struct RawFile : SharedBytes {};

// What a file holds for one input. Pictures and raw bytes take their shape from that input.
struct InputData {
  std::string name;       // empty if the file gives none
  bool archived = false;  // from a .npz file, whose names a user chose
  std::variant<Tensor, PictureFile, RawFile> content;
};

// .npy, .npz, JPEG, PNG and BMP are told by their content. Formats without a signature are told by
// name: an ONNX tensor ends in .pb, and raw bytes in .raw, .bin, .dat or no extension.
std::vector<InputData> read_input_file(const std::filesystem::path& path);

// A tensor of the input's data type. An array keeps its shape, whether or not that fits. Raw
// bytes settle one free size by their length.
Tensor make_input(const InputData& data, const ValueType& input, const ImageOptions& options);

}  // namespace trivet::io

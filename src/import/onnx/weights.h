// Turns a model's tensors into Constants that view its bytes, or its external files, in place.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "base/file.h"
#include "import/onnx/proto.h"
#include "trivet/constant.h"

namespace trivet::onnx {

class WeightReader {
 public:
  // `owner` keeps the model's bytes alive. Without a `folder`, external data is an error.
  WeightReader(std::shared_ptr<const void> owner, std::optional<std::filesystem::path> folder)
      : owner_(std::move(owner)), folder_(std::move(folder)) {}

  // Integers narrower than a byte are widened, and sparse tensors made dense, on demand.
  Constant read(const TensorProto& tensor);
  // Each is decoded once, however often its function is called, so it must outlive the reader.
  Constant read(const Initializer& initializer);

 private:
  Constant decode(const Initializer& initializer);
  SharedBytes stored_bytes(const TensorProto& tensor, size_t width);
  SharedBytes external_bytes(const Properties& properties, size_t expected);
  const SharedBytes& external_file(std::string_view location);

  std::shared_ptr<const void> owner_;
  std::optional<std::filesystem::path> folder_;
  std::map<std::string_view, SharedBytes> files_;
  std::unordered_map<const Initializer*, Constant> decoded_;
};

}  // namespace trivet::onnx

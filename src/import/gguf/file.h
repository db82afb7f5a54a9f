// A GGUF file, or all the parts of a split one: its keys, and where its tensors lie.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "import/gguf/metadata.h"
#include "trivet/graph.h"
#include "trivet/tensor.h"

namespace trivet::gguf {

// Also true of the formats that came before GGUF, which File refuses by name.
bool is_model(std::span<const std::byte> bytes);

struct TensorEntry {
  std::string name;
  uint32_t type = 0;  // as GGML numbers them
  Shape shape;        // row-major: the file's dimensions, reversed
  SharedBytes data;   // from the tensor's start to the end of its file, which may be too soon
};

class File {
 public:
  // The other parts of a split file lie beside `path`.
  File(const SharedBytes& bytes, const std::optional<std::filesystem::path>& path);

  const std::vector<TensorEntry>& tensors() const { return tensors_; }

  bool has(std::string_view key) const { return fields_.contains(key); }

  // As Field's getters, with the key's name in their errors.
  std::optional<int64_t> integer(std::string_view key) const;
  std::optional<double> real(std::string_view key) const;
  std::optional<std::string> text(std::string_view key) const;
  std::optional<std::vector<int64_t>> integers(std::string_view key) const;

  // Every key, with its value as text.
  Metadata metadata() const;

 private:
  // One part by itself.
  explicit File(SharedBytes bytes);

  void read_fields(Cursor& cursor, uint64_t count);
  void read_tensors(Cursor& cursor, uint64_t count);
  void add_other_parts(const std::optional<std::filesystem::path>& path);

  template <class T>
  std::optional<T> get(std::string_view key, T (Field::*getter)() const) const;

  SharedBytes file_;
  std::map<std::string_view, Field> fields_;
  std::vector<TensorEntry> tensors_;
};

}  // namespace trivet::gguf

// A file's tensors as constants, by name, and the tally of those that nothing has asked for.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "import/gguf/file.h"
#include "import/gguf/weight_types.h"
#include "trivet/gguf.h"

namespace trivet::gguf {

// The rows of a tensor that become a matrix's columns.
struct RowChoice {
  int64_t count = 0;
  int64_t first = 0;
  // Within each head of this size, the first `rotated` rows turn in neighbouring pairs. They are
  // reordered for op::Rotate: the first of each pair, and then the second.
  int64_t head = 1;
  int64_t rotated = 0;

  int64_t operator[](int64_t column) const;
};

// What is asked for must be there, with that shape, or the call throws.
class Weights {
 public:
  // Throws UnsupportedModel if a tensor has a type that Trivet does not read. The pages of a
  // `mapped` file are given back as they are converted.
  Weights(const File& file, bool mapped);

  bool has(const std::string& name) const { return tensors_.contains(name); }
  int64_t rows_of(const std::string& name) const;

  // Of a tensor [rows, depth].
  BlockWeights matrix(const std::string& name, int64_t rows, int64_t depth,
                      const RowChoice& choice);
  std::vector<float> floats(const std::string& name, int64_t size);

  // Throws UnsupportedModel, naming those that are left.
  void expect_all_used() const;

 private:
  struct Entry {
    const TensorEntry* tensor;
    const WeightType* type;
    int64_t row_bytes;
    bool used = false;
  };

  const Entry& find(const std::string& name) const;
  const Entry& take(const std::string& name, const Shape& shape);

  std::map<std::string, Entry> tensors_;
  bool mapped_;
};

}  // namespace trivet::gguf

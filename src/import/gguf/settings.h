// The keys of one architecture, which a file writes behind its name: "llama.block_count".
#pragma once

#include <string>

#include "import/gguf/file.h"

namespace trivet::gguf {

// Without a `usual` value, a key must be there.
class Settings {
 public:
  static constexpr int64_t kLargestCount = (int64_t{1} << 31) - 1;

  Settings(const File& file, const std::string& architecture)
      : file_(file), prefix_(architecture + '.') {}

  bool has(const std::string& key) const { return file_.has(name_of(key)); }
  std::string name_of(const std::string& key) const { return prefix_ + key; }

  // It may be 0 only where that is usual. A list with one for each layer must be all the same.
  int64_t count(const std::string& key, std::optional<int64_t> usual = {}) const;
  double real(const std::string& key, std::optional<double> usual = {}) const;
  // A 0 counts as absent: converters write it for what a model does not set.
  double positive(const std::string& key, double usual) const;
  std::string text(const std::string& key, const std::string& usual) const {
    return file_.text(name_of(key)).value_or(usual);
  }
  std::vector<int64_t> list(const std::string& key, int64_t usual) const {
    return file_.integers(name_of(key)).value_or(std::vector{usual});
  }

 private:
  void expect_present(const std::string& key, bool has_usual) const;

  const File& file_;
  std::string prefix_;
};

}  // namespace trivet::gguf

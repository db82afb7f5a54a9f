// Typed values from a Program's metadata. Errors name the key.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trivet/graph.h"

namespace trivet::text {

class Keys {
 public:
  explicit Keys(const Metadata& metadata) : metadata_(metadata) {}

  // These two are empty for a key that is absent.
  std::string_view text(std::string_view key) const;
  std::vector<float> numbers(std::string_view key) const;

  std::optional<int64_t> integer(std::string_view key) const;
  std::optional<bool> flag(std::string_view key) const;

 private:
  const Metadata& metadata_;
};

}  // namespace trivet::text

// JSON values, for the command and the report. The library that writes them is slow to compile, so
// only json.cpp sees it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "trivet/dim.h"

namespace trivet {

// Immutable. NaN and the infinities, which JSON lacks, become null, and bytes that are not UTF-8
// become U+FFFD.
class Json {
 public:
  using Fields = std::vector<std::pair<std::string, Json>>;

  // NOLINTBEGIN(google-explicit-constructor)
  Json();  // null
  Json(bool value);
  Json(int64_t value);
  Json(size_t value);
  Json(double value);
  Json(const char* text);
  Json(const std::string& text);
  // A number, a name, or null for a free size that has none.
  Json(const Dim& size);
  // NOLINTEND(google-explicit-constructor)

  static Json object(const Fields& fields);
  static Json array(const std::vector<Json>& items);

  template <class Items, class Convert>
  static Json array(const Items& items, const Convert& convert) {
    std::vector<Json> converted;
    converted.reserve(items.size());
    for (const auto& item : items) {
      converted.emplace_back(convert(item));
    }
    return array(converted);
  }

  template <class Item>
  static Json array(const std::vector<Item>& items) {
    return array(std::vector<Json>(items.begin(), items.end()));
  }

  // On one line, in ASCII.
  std::string text() const;

  // On several.
  std::string indented_text() const;

 private:
  struct Impl;
  explicit Json(Impl impl);

  std::shared_ptr<const Impl> impl_;
};

}  // namespace trivet

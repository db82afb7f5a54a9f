// A regular expression over UTF-8, by PCRE2.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace trivet::text {

// Any number of threads may use one.
class Pattern {
 public:
  // It must not match an empty text.
  explicit Pattern(const char* expression);

  // Cuts each text before and after every match. A byte that is not UTF-8 is a part by itself.
  std::vector<std::string_view> split(std::span<const std::string_view> texts) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace trivet::text

// A file leaves out attributes that are at their defaults, so those can never change.
#include "program/file/numbers.h"

#include <fmt/format.h>

#include <fstream>
#include <set>

#include "support/expect.h"

namespace trivet::test {
namespace {

using Lines = std::set<std::string>;

// A line for each number among an operator's attributes, such as "65.1 = 1" for Conv's groups.
template <class T>
void list_defaults(const T& value, const std::string& path, Lines& lines) {
  if constexpr (std::is_enum_v<T>) {
    constexpr auto kAll = file::enumerators(T{});
    list_defaults(std::ranges::find(kAll, value) - kAll.begin(), path, lines);
  } else if constexpr (std::is_arithmetic_v<T>) {
    if (value != T{}) {
      lines.insert(fmt::format("{} = {}", path, value));
    }
  } else if constexpr (requires { value.has_value(); }) {
    EXPECT_FALSE(value.has_value()) << path << " could not be saved as absent";
    list_defaults(typename T::value_type{}, path, lines);
  } else if constexpr (std::ranges::range<T>) {
    list_defaults(std::ssize(value), path + " size", lines);
    list_defaults(value.empty() ? typename T::value_type{} : value.front(), path + "[]", lines);
  } else {
    [[maybe_unused]] int number = 0;
    std::apply(
        [&](auto... members) {
          (list_defaults(value.*members, fmt::format("{}.{}", path, number++), lines), ...);
        },
        file::kMembers<T>);
  }
}

TEST(FileNumbers, DefaultsAreThoseThatOldFilesMean) {
  Lines found;
  int number = 0;
  std::apply(
      [&](const auto&... ops) { (list_defaults(ops, std::to_string(number++), found), ...); },
      file::Operators());

  std::ifstream file(TRIVET_DEFAULTS);
  for (std::string line; std::getline(file, line);) {
    EXPECT_TRUE(line.starts_with('#') || found.erase(line) > 0) << "changed: " << line;
  }
  EXPECT_TRUE(found.empty()) << fmt::format("not recorded:\n{}", fmt::join(found, "\n"));
}

}  // namespace
}  // namespace trivet::test

#include "cli/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "base/error.h"

namespace trivet::cli {
namespace {

// One very long name should not push every other row's columns off the screen.
constexpr size_t kMaxColumnWidth = 72;

bool starts_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0) != 0x80;
}

size_t character_count(std::string_view text) {
  return std::ranges::count_if(text, starts_character);
}

}  // namespace

void print_table(const Table& rows, std::string_view indent) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column + 1 < row.size(); ++column) {
      const size_t width = character_count(printable(row[column]));
      widths[column] = std::max(widths[column], std::min(width, kMaxColumnWidth));
    }
  }
  for (const auto& row : rows) {
    std::string line(indent);
    for (size_t column = 0; column < row.size(); ++column) {
      line += fmt::format("{:<{}}  ", printable(row[column]), widths[column]);
    }
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void print_section(std::string_view title, const Table& rows) {
  if (!rows.empty()) {
    fmt::print("{}\n", printable(title));
    print_table(rows, "  ");
  }
}

void print(const Json& value) {
  fmt::print("{}\n", value.indented_text());
}

void complain(std::string_view message) {
  std::fflush(stdout);  // so that the two streams keep their order in one file
  std::fputs(fmt::format("trivet: {}\n", printable(message)).c_str(), stderr);
}

std::string abridge(std::string_view text, size_t length) {
  if (character_count(text) <= length) {
    return std::string(text);
  }
  size_t kept = 0;
  const auto* end = std::ranges::find_if(
      text, [&](char byte) { return starts_character(byte) && ++kept > length - 3; });
  return std::string(text.begin(), end) + "...";
}

std::string describe_sources(const std::string& node, const std::vector<std::string>& sources) {
  constexpr size_t kLongest = 72;
  return abridge(sources.empty() ? node : fmt::format("{}", fmt::join(sources, ", ")), kLongest);
}

std::string count_of(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_bytes(size_t bytes) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB"};
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) {
    amount /= 1024;
  }
  return fmt::format("{:.{}f} {}", amount, unit == 0 ? 0 : 1, kUnits[unit]);
}

std::string format_seconds(double seconds) {
  if (seconds < 1e-3) {
    return fmt::format("{:.2f} us", seconds * 1e6);
  }
  return seconds < 1 ? fmt::format("{:.2f} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds);
}

}  // namespace trivet::cli

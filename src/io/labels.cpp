#include "io/labels.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "base/error.h"
#include "base/failed_download.h"
#include "io/encoding.h"

namespace trivet::io {
namespace {

using Lines = std::vector<std::string_view>;

constexpr std::string_view kSpaces = " \t";
constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kSeparators = " \t:,;.";
constexpr size_t kWordNetIdLength = 9;  // as in n01440764
constexpr std::array<std::string_view, 6> kBackgroundNames = {
    "background", "__background__", "_background_", "dummy", "unlabeled", "???"};

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

Lines split_lines(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.push_back(trim(text.substr(0, end)));
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
  while (!lines.empty() && lines.back().empty()) {
    lines.pop_back();
  }
  return lines;
}

// The names, if the text is a JSON list of strings.
std::optional<std::vector<std::string>> json_list(const std::string& text) {
  const auto list = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!list.is_array() || !std::ranges::all_of(list, &nlohmann::json::is_string)) {
    return std::nullopt;
  }
  return list.get<std::vector<std::string>>();
}

// The name after an id of `length` characters, or nothing if no separator follows the id.
std::string_view name_after_id(std::string_view line, size_t length) {
  if (line.size() <= length || kSeparators.find(line[length]) == std::string_view::npos) {
    return {};
  }
  const bool inside_number = std::ispunct(line[length]) != 0 &&
                             line.find_first_of(kDigits, length) == length + 1;  // "0.5 l"
  return inside_number ? "" : trim(line.substr(length + 1));
}

bool has_wordnet_id(std::string_view line) {
  return line.starts_with('n') && line.find_first_not_of(kDigits, 1) == kWordNetIdLength &&
         !name_after_id(line, kWordNetIdLength).empty();
}

void drop_wordnet_ids(Lines& lines) {
  // The background entry has no id.
  if (lines.size() > 1 && std::all_of(lines.begin() + 1, lines.end(), has_wordnet_id)) {
    for (std::string_view& line : lines) {
      line = has_wordnet_id(line) ? name_after_id(line, kWordNetIdLength) : line;
    }
  }
}

// Numbers are ids only if they count every line once, from 0 or 1. Otherwise they are part of the
// names, as in "30 km/h".
void order_by_numbers(Lines& lines) {
  struct Numbered {
    std::string_view line;
    size_t digits;
  };
  std::map<size_t, Numbered> numbered;
  for (const std::string_view line : lines) {
    size_t number = 0;
    const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), number);
    const size_t digits = end - line.data();
    if (error != std::errc() || name_after_id(line, digits).empty() ||
        !numbered.emplace(number, Numbered{.line = line, .digits = digits}).second) {
      return;
    }
  }
  const size_t first = numbered.begin()->first;
  if (first > 1 || numbered.rbegin()->first != first + lines.size() - 1) {
    return;
  }
  for (const auto& [number, entry] : numbered) {
    // In "1 star", "2 stars", the number may well be what tells the classes apart.
    const bool part_of_name = first == 1 && entry.line[entry.digits] == ' ';
    lines[number - first] = part_of_name ? entry.line : name_after_id(entry.line, entry.digits);
  }
}

bool is_background(std::string_view label) {
  return std::ranges::any_of(kBackgroundNames, [&](std::string_view name) {
    return std::ranges::equal(label, name, {}, [](unsigned char c) { return std::tolower(c); });
  });
}

}  // namespace

std::vector<std::string> read_labels(Bytes file, size_t class_count) {
  refuse_failed_download(file);
  const std::string text = to_utf8(as_text(file));
  const auto listed = json_list(text);
  Lines lines = listed ? Lines(listed->begin(), listed->end()) : split_lines(text);
  // Blank lines stand for unnamed classes only where that makes the count right.
  if (lines.size() != class_count) {
    std::erase(lines, "");
  }
  if (lines.empty()) {
    fail(ErrorCode::malformed, "the file holds no labels");
  }
  order_by_numbers(lines);
  drop_wordnet_ids(lines);
  if (lines.size() == class_count + 1 && is_background(lines.front())) {
    lines.erase(lines.begin());
  }
  if (lines.size() != class_count) {
    fail(ErrorCode::bad_argument, "there are {} labels for {} scores{}", lines.size(), class_count,
         lines.size() + 1 == class_count ? "; the model may count a background class first" : "");
  }
  return {lines.begin(), lines.end()};
}

std::vector<std::string> read_label_lines(Bytes file) {
  const std::string text = to_utf8(as_text(file));
  const Lines lines = split_lines(text);
  return {lines.begin(), lines.end()};
}

}  // namespace trivet::io

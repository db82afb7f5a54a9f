#include "cli/profile_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "cli/text.h"

namespace trivet::cli {
namespace {

constexpr size_t kShownOperands = 2;
constexpr int kTimeBarWidth = 10;
constexpr int kPeakBarWidth = 5;

// In eighths of a character. The whole width stands for 1 or more.
std::string bar(double fraction, int width) {
  constexpr std::array kEighths = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
  const auto eighths = static_cast<int>(std::lround(std::clamp(fraction, 0.0, 1.0) * 8 * width));
  std::string text;
  for (int i = 0; i < width; ++i) {
    text += kEighths[std::clamp(eighths - (8 * i), 0, 8)];
  }
  return text;
}

double fraction(double part, double whole) {
  return whole > 0 ? part / whole : 0;
}

std::string describe_types(std::span<const ValueType> types) {
  std::string text;
  for (const ValueType& type : types) {
    std::string word = to_string(type);
    std::erase(word, ' ');
    text += (text.empty() ? "" : " ") + word;
  }
  return text;
}

std::string name_of_kernel(const CommandProfile& command) {
  return command.backend == "cpu" ? command.kernel
                                  : fmt::format("{} ({})", command.kernel, command.backend);
}

std::string rate_and_share(double per_second, double share) {
  return per_second > 0 ? fmt::format("{:7.1f} {:4.0f}% {}", per_second / 1e9, 100 * share,
                                      bar(share, kPeakBarWidth))
                        : "";
}

// The columns that both tables have. The longest row's time fills its bar.
Table measures(const std::vector<CommandProfile>& rows, const Profile& profile,
               const Peaks& peaks) {
  const double total = command_seconds(profile);
  const double longest = std::ranges::max_element(rows, {}, &CommandProfile::seconds)->seconds;
  Table table = {{"       us  share", "GFLOP/s of peak", "   GB/s of peak", "busy", "kernel"}};
  for (const CommandProfile& row : rows) {
    table.push_back({
        fmt::format("{:9.1f} {:5.1f}% {}", row.seconds * 1e6, 100 * fraction(row.seconds, total),
                    bar(fraction(row.seconds, longest), kTimeBarWidth)),
        rate_and_share(row.operations_per_second(), row.arithmetic_share(peaks)),
        rate_and_share(row.bytes_per_second(), row.memory_share(peaks)),
        fmt::format("{:4.1f}", fraction(row.thread_seconds, row.seconds)),
        name_of_kernel(row),
    });
  }
  return table;
}

Table command_table(const Profile& profile, const Peaks& peaks) {
  Table table = measures(profile.commands, profile, peaks);
  table[0].insert(table[0].end(), {"shapes", "nodes"});
  for (size_t i = 0; i < profile.commands.size(); ++i) {
    const CommandProfile& command = profile.commands[i];
    std::vector<std::string>& row = table[i + 1];
    row.back() += command.calls == 1 ? "" : fmt::format(" x{:.6g}", command.calls);
    row.insert(row.end(), {describe_shapes(command.node),
                           describe_sources(command.node.name, command.node.sources)});
  }
  return table;
}

Table kernel_table(const Profile& profile, const Peaks& peaks) {
  std::vector<CommandProfile> kernels;
  for (const CommandProfile& command : profile.commands) {
    const auto is_same = [&](const CommandProfile& other) {
      return other.kernel == command.kernel && other.backend == command.backend &&
             other.cost.arithmetic == command.cost.arithmetic;
    };
    if (const auto sum = std::ranges::find_if(kernels, is_same); sum == kernels.end()) {
      kernels.push_back(command);
    } else {
      sum->calls += command.calls;
      sum->seconds += command.seconds;
      sum->thread_seconds += command.thread_seconds;
      sum->cost.multiply_adds += command.cost.multiply_adds;
      sum->cost.bytes += command.cost.bytes;
    }
  }
  std::ranges::stable_sort(kernels, std::greater(), &CommandProfile::seconds);
  Table table = measures(kernels, profile, peaks);
  table[0].emplace_back("calls");
  for (size_t i = 0; i < kernels.size(); ++i) {
    table[i + 1].push_back(fmt::format("{:5.6g}", kernels[i].calls));
  }
  return table;
}

}  // namespace

double command_seconds(const Profile& profile) {
  double seconds = 0;
  for (const CommandProfile& command : profile.commands) {
    seconds += command.seconds;
  }
  return seconds;
}

std::string describe_shapes(const ObservedNode& node) {
  const size_t shown = std::min(node.operands.size(), kShownOperands);
  return describe_types(std::span(node.operands).first(shown)) + " -> " +
         describe_types(node.results);
}

void print_profile_tables(const Profile& profile, const Peaks& peaks) {
  if (!profile.commands.empty()) {
    print_section("Commands", command_table(profile, peaks));
    print_section("Kernels", kernel_table(profile, peaks));
  }
}

}  // namespace trivet::cli

#include "backend/opencl/sources.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <limits>

#include "trivet/data_type.h"

namespace trivet::opencl {
namespace {

// The kernels have copies of these lists.
static_assert(static_cast<int>(DataType::boolean) == 12 &&
              static_cast<int>(UnaryFunction::atanh) == 33 &&
              static_cast<int>(BinaryFunction::less_equal) == 17 &&
              static_cast<int>(Reduction::maximum) == 4);

struct File {
  std::string_view name;
  std::string_view text;
};

constexpr std::array kFiles = {
#include "opencl/kernel_files.inc"
};

void append(std::string_view name, std::string& source) {
  constexpr std::string_view kInclude = "#include \"";
  std::string_view text = std::ranges::find(kFiles, name, &File::name)->text;
  for (size_t start = 0; (start = text.find(kInclude)) != std::string_view::npos;) {
    source += text.substr(0, start);
    text.remove_prefix(start + kInclude.size());
    append(text.substr(0, text.find('"')), source);
    text.remove_prefix(text.find('"') + 1);
  }
  source += text;
}

constexpr std::string_view kProgram = "program ";

const std::string& key_prefix() {
  static const std::string prefix = [] {
    uint64_t checksum = 0;
    for (const File& file : kFiles) {
      checksum = XXH3_64bits_withSeed(file.text.data(), file.text.size(), checksum);
    }
    return fmt::format("{}{:016x} ", kProgram, checksum);
  }();
  return prefix;
}

}  // namespace

std::string Variant::source() const {
  std::string text;
  append("common.cl", text);
  append(file, text);
  return text;
}

std::string Variant::key() const {
  return key_prefix() + file + options;
}

bool is_outdated(std::string_view key) {
  return key.starts_with(kProgram) && !key.starts_with(key_prefix());
}

Activation as_built(const Activation& activation) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  return activation.function == UnaryFunction::identity
             ? Activation{UnaryFunction::clamp, -kInfinity, kInfinity}
             : activation;
}

std::string option_for(const Activation& activation) {
  return fmt::format(" -DACTIVATION={}", static_cast<int>(as_built(activation).function));
}

}  // namespace trivet::opencl

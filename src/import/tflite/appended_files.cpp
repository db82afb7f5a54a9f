#include "import/tflite/appended_files.h"

#include "base/error.h"
#include "import/zip.h"

namespace trivet::tflite {
namespace {

// Whether the model ends in an archive's last record and its comment, and that lists any files.
bool has_archive(std::string_view model) {
  constexpr size_t kRecordSize = 22;
  constexpr size_t kLongestComment = 65535;
  for (size_t comment = 0; comment <= kLongestComment && kRecordSize + comment <= model.size();
       ++comment) {
    const std::string_view record = model.substr(model.size() - kRecordSize - comment);
    const auto field = [&](size_t offset) -> size_t {
      return static_cast<uint8_t>(record[offset]) | (static_cast<uint8_t>(record[offset + 1]) << 8);
    };
    if (record.starts_with("PK\5\6") && field(20) == comment) {
      return field(10) > 0;
    }
  }
  return false;
}

}  // namespace

std::map<std::string, std::string> appended_files(std::span<const std::byte> model,
                                                  size_t most_bytes) {
  std::map<std::string, std::string> files;
  size_t room = most_bytes;
  const auto add = [&](const zip::Entry& entry) {
    if (entry.size > room) {
      fail(ErrorCode::limit, "the appended files have more than {} bytes", most_bytes);
    }
    room -= entry.size;
    std::string text(entry.size, '\0');
    if (!entry.read(reinterpret_cast<std::byte*>(text.data()))) {
      fail(ErrorCode::malformed, "the appended file '{}' is damaged", entry.name);
    }
    files.emplace(entry.name, std::move(text));
  };
  if (has_archive({reinterpret_cast<const char*>(model.data()), model.size()}) &&
      !zip::for_each_entry(model, add)) {
    fail(ErrorCode::malformed, "the appended zip archive is damaged");
  }
  return files;
}

}  // namespace trivet::tflite

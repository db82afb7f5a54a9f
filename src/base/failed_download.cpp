#include "base/failed_download.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>

#include "base/error.h"

namespace trivet {

// Each sign is long enough not to turn up at the start of raw weights.
void refuse_failed_download(std::span<const std::byte> file) {
  constexpr size_t kMostRead = 1024;
  std::string_view text(reinterpret_cast<const char*>(file.data()),
                        std::min(file.size(), kMostRead));
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n\xef\xbb\xbf"), text.size()));
  const auto starts_with = [text](std::string_view sign) {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    return std::ranges::equal(text.substr(0, sign.size()), sign, {}, lower);
  };
  if (starts_with("version https://git-lfs")) {
    fail(ErrorCode::malformed,
         "the file is a Git LFS pointer; `git lfs pull` fetches the real one");
  }
  if (std::ranges::any_of(std::array{"<!doctype", "<!-- ", "<html", "<?xml"}, starts_with)) {
    fail(ErrorCode::malformed, "the file is a web page; download the raw file");
  }
}

}  // namespace trivet

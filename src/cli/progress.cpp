#include "cli/progress.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

#include "base/file.h"

namespace trivet::cli {
namespace {

constexpr size_t kWidth = 30;
constexpr const char* kClearLine = "\r\x1b[K";

}  // namespace

Progress::Progress(size_t total) : total_(total) {
  show();
}

void Progress::advance_to(size_t done) {
  done_ = done;
  show();
}

void Progress::hide() {
  if (std::exchange(shown_, false)) {
    std::fputs(kClearLine, stderr);
  }
}

void Progress::show() {
  if (!is_terminal(stderr)) {
    return;
  }
  const std::string bar(kWidth * done_ / std::max<size_t>(total_, 1), '#');
  std::string line = fmt::format("{}[{:-<{}}] {}/{}", kClearLine, bar, kWidth, done_, total_);
  if (done_ > 0) {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
    const double rate = static_cast<double>(done_) / spent.count();
    const int64_t left = std::lround(static_cast<double>(total_ - done_) / rate);
    line += fmt::format("  {:.1f} a second, {}:{:02} left", rate, left / 60, left % 60);
  }
  std::fputs(line.c_str(), stderr);
  shown_ = true;
}

std::function<void(size_t, size_t)> show_in(std::optional<Progress>& bar) {
  return [&bar](size_t done, size_t total) {
    if (done == 0 || !bar) {
      bar.emplace(total);
    }
    bar->advance_to(done);
  };
}

}  // namespace trivet::cli

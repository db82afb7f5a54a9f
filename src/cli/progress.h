// A progress bar on standard error, if that is a terminal.
#pragma once

#include <chrono>
#include <cstddef>

namespace trivet::cli {

class Progress {
 public:
  explicit Progress(size_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { hide(); }

  // One more step is done.
  void advance();

  // Until the next step, so that something else can be printed.
  void hide();

 private:
  void show();

  size_t total_;
  size_t done_ = 0;
  bool shown_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace trivet::cli

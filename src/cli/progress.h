// A progress bar on standard error, if that is a terminal.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>

namespace trivet::cli {

class Progress {
 public:
  explicit Progress(size_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { hide(); }

  // One more step is done.
  void advance() { advance_to(done_ + 1); }
  void advance_to(size_t done);

  // Until the next step, so that something else can be printed.
  void hide();

 private:
  void show();

  size_t total_;
  size_t done_ = 0;
  bool shown_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// For the library's handlers of progress. Each piece of work starts a bar of its own, which stays
// until `bar` is reset.
std::function<void(size_t, size_t)> show_in(std::optional<Progress>& bar);

}  // namespace trivet::cli

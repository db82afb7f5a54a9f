// Turns the first Ctrl-C into a request to stop, while it lives. A second one ends the process.
#pragma once

#include <stop_token>

namespace trivet::cli {

// One at a time.
class CtrlC {
 public:
  CtrlC();
  CtrlC(const CtrlC&) = delete;
  CtrlC& operator=(const CtrlC&) = delete;
  ~CtrlC();

  // Only for asking: a callback on it would run within the signal's handler.
  std::stop_token token() const { return source_.get_token(); }
  bool was_pressed() const { return source_.stop_requested(); }

 private:
  std::stop_source source_;
  void (*previous_)(int) = nullptr;
};

}  // namespace trivet::cli

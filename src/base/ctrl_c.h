// Turns Ctrl-C into a request to stop, for the command and the Python package. The library itself
// never touches a signal.
#pragma once

#include <csignal>
#include <stop_token>

namespace trivet {

// While it lives. A handler that was there before is still called, and without one a second Ctrl-C
// ends the process. Only the main thread may make one.
class CtrlC {
 public:
  CtrlC();
  CtrlC(const CtrlC&) = delete;
  CtrlC& operator=(const CtrlC&) = delete;
  ~CtrlC();

  // Only for asking: a callback on it would run within the signal's handler.
  std::stop_token token() const { return source_.get_token(); }
  bool was_pressed() const { return source_.stop_requested(); }

  // For a run that has no token of its own: that of the one which lives on this thread, if any.
  static std::stop_token token_of_this_thread();

 private:
  std::stop_source source_;
  CtrlC* outer_;
  struct sigaction previous_{};
};

}  // namespace trivet

#include "base/ctrl_c.h"

#include <atomic>

namespace trivet {
namespace {

thread_local CtrlC* innermost = nullptr;

// The handler may run on any thread, even after a CtrlC has ended, so these outlast them all.
std::atomic<void (*)(int)> earlier_handler = nullptr;

std::stop_source& source() {
  static std::stop_source source;
  return source;
}

// With no callbacks, a request to stop is an atomic write.
void on_signal(int number) {
  source().request_stop();  // NOLINT(bugprone-signal-handler)
  if (const auto earlier = earlier_handler.load(); earlier != SIG_DFL && earlier != SIG_IGN) {
    earlier(number);
  } else {
    std::signal(number, SIG_DFL);
  }
}

}  // namespace

CtrlC::CtrlC() : outer_(innermost) {
  if (outer_ == nullptr && source().stop_requested()) {
    source() = std::stop_source();
  }
  source_ = source();
  innermost = this;
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, &previous_);
  if (previous_.sa_handler != on_signal) {
    earlier_handler = (previous_.sa_flags & SA_SIGINFO) == 0 ? previous_.sa_handler : SIG_DFL;
  }
}

CtrlC::~CtrlC() {
  sigaction(SIGINT, &previous_, nullptr);
  innermost = outer_;
}

std::stop_token CtrlC::token_of_this_thread() {
  return innermost != nullptr ? innermost->token() : std::stop_token();
}

}  // namespace trivet

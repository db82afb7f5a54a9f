#include "cli/ctrl_c.h"

#include <atomic>
#include <csignal>

namespace trivet::cli {
namespace {

std::atomic<std::stop_source*> listener = nullptr;

// With no callbacks, a request to stop is an atomic write.
void on_signal(int number) {
  std::signal(number, SIG_DFL);
  listener.load()->request_stop();  // NOLINT(bugprone-signal-handler)
}

}  // namespace

CtrlC::CtrlC() {
  listener = &source_;
  previous_ = std::signal(SIGINT, on_signal);
}

CtrlC::~CtrlC() {
  std::signal(SIGINT, previous_);
}

}  // namespace trivet::cli

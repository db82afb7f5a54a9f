// The host's end of the stream to a device's process. It believes nothing that it reads, and waits
// for nothing without end.
#pragma once

#include <optional>

#include "base/child_process.h"
#include "base/interruption.h"
#include "device/protocol.h"

namespace trivet::remote {

struct Request {
  device::Kind kind;
  Pieces body;
  // Where the body of a reply that says `ok` goes. It must fill them.
  std::span<const std::span<std::byte>> results = {};
  int descriptor = -1;
};

class Connection {
 public:
  explicit Connection(const std::vector<std::string>& command);

  // If the device ends, stays silent or makes no sense, this throws, and there can be no more
  // exchanges. A run that is interrupted is asked to stop, and so gives `cancelled` if it is quick
  // about it.
  device::Verdict exchange(const Request& request, const Interruption& interruption);

  // Ends the process.
  void close() { process_.reset(); }

 private:
  class Exchange;

  std::chrono::nanoseconds patience_;
  std::optional<ChildProcess> process_;
  uint64_t sequence_ = 0;
  std::vector<std::span<const std::byte>> pieces_;
};

}  // namespace trivet::remote

// The way to the host: standard input and output. A port to FastRPC has remote calls in its place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace trivet::device::hexagon {

// Its functions are those of device::Platform.
class Connection {
 public:
  bool receive(std::span<std::byte> bytes);
  bool send(std::span<const std::byte> bytes);
  bool has_input();
  std::byte* map(uint64_t offset, size_t bytes, bool writable);

 private:
  int32_t receive_some(std::span<std::byte> bytes);
  void hold(int descriptor);

  bool may_be_socket_ = true;
  int held_ = -1;  // the latest descriptor that came, until it is mapped
};

// From now on the program ends when its host does, even if that has left the socket to a child, and
// a host that stops reading no longer kills it with a signal.
void exit_with_host();

}  // namespace trivet::device::hexagon

// A program that this one starts, talks to through its standard input and output, and ends.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "base/file.h"

namespace trivet {

// It has a session of its own, so a terminal's Ctrl-C does not reach it, and it is bound to no
// thread. The end of its standard error is kept for `describe_end`.
class ChildProcess {
 public:
  enum class Direction : uint8_t { send, receive };

  // No shell sees the arguments. The first is looked for on the PATH. Throws `device_lost`.
  explicit ChildProcess(const std::vector<std::string>& arguments);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  // These two move what they can without waiting, and give nothing once the child has hung up. A
  // descriptor, unless it is negative, goes with the first byte.
  std::optional<size_t> send(Pieces pieces, int descriptor);
  std::optional<size_t> receive(std::span<std::byte> bytes);

  // The child then finds the end of its input.
  void end_input();

  // It may return sooner.
  void wait(Direction direction, std::chrono::milliseconds longest);

  // For a child that has hung up: how it ended, with the last line that it wrote to standard error.
  std::string describe_end();

  // After a fork, it is the parent's to talk to, and to end.
  bool is_inherited() const;

 private:
  void read_errors();

  int owner_;
  int id_ = 0;
  Descriptor socket_;
  Descriptor errors_;
  std::string latest_errors_;
};

// What a program writes for that input within that time. Nothing if it cannot be started.
std::string filter_through(const std::vector<std::string>& arguments, std::string_view input,
                           std::chrono::milliseconds longest);

// The folder of the library or the program that this code is in.
std::filesystem::path own_folder();

}  // namespace trivet

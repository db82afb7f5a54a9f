// The one exception that the library throws. It never aborts, exits or prints.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#pragma GCC visibility push(default)
namespace trivet {

enum class ErrorCode : uint8_t {
  malformed,     // a file breaks its format's rules
  unsupported,   // valid, but Trivet does not do it
  bad_argument,  // a wrong name, shape, type or value, or a path that cannot be read or written
  limit,         // a stated limit or the machine's memory was exceeded
  device_lost,
  timeout,
  cancelled,
};

const char* name_of(ErrorCode code);

// The message is one line that names the node or input, what was expected and what was found.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace trivet
#pragma GCC visibility pop

// A library that is loaded at run time, and stays for the life of the process.
#pragma once

#include <string>

namespace trivet {

class SharedLibrary {
 public:
  // By its path, or by a name that the system's loader finds. Both throw `unsupported`.
  explicit SharedLibrary(const std::string& name);
  void* find(const char* symbol) const;

 private:
  void* handle_;
};

}  // namespace trivet

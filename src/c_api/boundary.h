// What every function of the C API does at its edge: checks pointers, and turns exceptions into
// statuses.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "trivet/trivet.h"

namespace trivet::c_api {

// From within a handler.
trivet_status report_current_exception() noexcept;

template <class Work>
trivet_status guarded(const Work& work) noexcept {
  try {
    work();
    return TRIVET_OK;
  } catch (...) {
    return report_current_exception();
  }
}

template <class T>
T* present(T* pointer, const char* name) {
  if (pointer == nullptr) {
    fail(ErrorCode::bad_argument, "the argument '{}' is null", name);
  }
  return pointer;
}

template <class T>
std::span<const T> array(const T* items, size_t count, const char* name) {
  return {count > 0 ? present(items, name) : items, count};
}

inline std::vector<std::string> texts(const char* const* items, size_t count, const char* name) {
  std::vector<std::string> copies;
  for (const char* text : array(items, count, name)) {
    copies.emplace_back(present(text, name));
  }
  return copies;
}

template <class Enum>
Enum read_enum(const auto& given, Enum last, const char* type) {
  uint32_t number = 0;  // C may have put any there
  std::memcpy(&number, &given, sizeof(number));
  if (number > static_cast<uint32_t>(last)) {
    fail(ErrorCode::bad_argument, "{} is not a {}", number, type);
  }
  return static_cast<Enum>(number);
}

// Makes a handle of what `make` gives.
template <class Handle, class Make>
trivet_status create(Handle** handle, const char* name, const Make& make) noexcept {
  return guarded([&] {
    *present(handle, name) = nullptr;
    *handle = new Handle(make());  // NOLINT(bugprone-unhandled-exception-at-new): it is guarded
  });
}

// Only a size that a release has had is taken, which also catches that of a pointer. A struct that
// gains a member must go on taking its old size, with the member at zero. So the member must start
// at or past that size, and never in the padding at the struct's end.
template <class Options>
Options read_options(const Options* given) {
  Options options{};
  if (given != nullptr) {
    if (given->size != sizeof(options)) {
      fail(ErrorCode::bad_argument, "the options' size is {}, but this release's have {} bytes",
           given->size, sizeof(options));
    }
    std::memcpy(&options, given, sizeof(options));  // an enumerator may be any number
  }
  return options;
}

}  // namespace trivet::c_api

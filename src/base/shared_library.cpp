#include "base/shared_library.h"

#include <dlfcn.h>

#include "base/error.h"

namespace trivet {
namespace {

void* expect_found(void* address) {
  if (address == nullptr) {
    const char* reason = dlerror();
    fail(ErrorCode::unsupported, "{}", reason != nullptr ? reason : "a symbol is null");
  }
  return address;
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& name)
    : handle_(expect_found(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL))) {}

void* SharedLibrary::find(const char* symbol) const {
  return expect_found(dlsym(handle_, symbol));
}

}  // namespace trivet

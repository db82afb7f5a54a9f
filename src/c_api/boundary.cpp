#include "c_api/boundary.h"

#include <exception>

#include "trivet/version.h"

namespace trivet::c_api {
namespace {

static_assert(TRIVET_CANCELLED == TRIVET_MALFORMED + static_cast<int>(ErrorCode::cancelled));

// Holding the exception keeps its message without allocating.
thread_local std::exception_ptr last_exception;
thread_local const char* last_message = "";

}  // namespace

trivet_status report_current_exception() noexcept {
  last_exception = std::current_exception();
  try {
    throw;
  } catch (const Error& error) {
    last_message = error.what();
    return static_cast<trivet_status>(TRIVET_MALFORMED + static_cast<int>(error.code()));
  } catch (const std::bad_alloc&) {
    last_message = "out of memory";
    return TRIVET_LIMIT;
  } catch (const std::exception& error) {
    last_message = error.what();
  } catch (...) {
    last_message = "an exception of an unknown type";
  }
  return TRIVET_INTERNAL;
}

}  // namespace trivet::c_api

const char* trivet_last_error() {
  return trivet::c_api::last_message;
}

const char* trivet_version() {
  return trivet::version();
}

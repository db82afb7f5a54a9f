#include "c_api/boundary.h"

#include <exception>

#include "trivet/limits.h"
#include "trivet/version.h"

namespace trivet::c_api {
namespace {

static_assert(TRIVET_CANCELLED == TRIVET_MALFORMED + static_cast<int>(ErrorCode::cancelled));

static_assert(TRIVET_LIMIT_MEMORY == static_cast<int>(Limit::memory));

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

trivet_status trivet_get_limit(trivet_limit limit, size_t* value) {
  return trivet::c_api::guarded([&] {
    *trivet::c_api::present(value, "value") =
        get_limit(trivet::c_api::read_enum(limit, trivet::Limit::memory, "trivet_limit"));
  });
}

trivet_status trivet_set_limit(trivet_limit limit, size_t value) {
  return trivet::c_api::guarded([&] {
    set_limit(trivet::c_api::read_enum(limit, trivet::Limit::memory, "trivet_limit"), value);
  });
}

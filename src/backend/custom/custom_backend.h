// An application's backend behind the internal interface.
#pragma once

#include "backend/backend.h"
#include "trivet/custom.h"

namespace trivet {

std::unique_ptr<Backend> adapt(CustomBackend custom);

}  // namespace trivet

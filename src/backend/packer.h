// Where a backend gets a node's packed weights: from a file, or by packing them.
#pragma once

#include <functional>
#include <string>

#include "backend/form.h"
#include "simd/target.h"

namespace trivet {

// A key must name all that decides a form's bytes, but for the weights. Files outlive releases, so
// a change to what a kernel reads needs a new key too.
struct Packer {
  const Target& target;
  const Form& saved;

  // The saved form if it has that key, and then it must be valid. Otherwise what `make` gives.
  Form form(const Constant& weights, const std::string& key,
            const std::function<bool(const Tensor&)>& is_valid,
            const std::function<Tensor()>& make) const;

  // For a form that any elements make valid. `fill` writes all of them.
  Form form(const Constant& weights, const std::string& key, DataType dtype, const Shape& shape,
            const Constant::Fill& fill) const;
};

}  // namespace trivet

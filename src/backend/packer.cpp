#include "backend/packer.h"

#include "base/error.h"

namespace trivet {

Form Packer::form(const Constant& weights, const std::string& key,
                  const std::function<bool(const Tensor&)>& is_valid,
                  const std::function<Tensor()>& make) const {
  if (saved.tensor == nullptr || saved.key != key) {
    return {key, weights.form(key, make)};
  }
  if (!is_valid(*saved.tensor)) {
    fail(ErrorCode::malformed, "the packed weights '{}' are damaged", key);
  }
  return {key, saved.tensor};
}

Form Packer::form(const Constant& weights, const std::string& key, DataType dtype,
                  const Shape& shape, const Constant::Fill& fill) const {
  const auto fits = [&](const Tensor& form) {
    return form.dtype() == dtype && form.shape() == shape;
  };
  return form(weights, key, fits, [&] { return Constant(dtype, shape, fill).read(); });
}

}  // namespace trivet

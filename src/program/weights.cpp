#include "program/weights.h"

namespace trivet {

std::shared_ptr<const Tensor> Weights::keep(const Constant& constant) {
  const bool in_place = source_ == Source::lasting && constant.stored() != nullptr;
  std::shared_ptr<const Tensor> tensor =
      in_place ? constant.form("in place", [&] { return constant.read(); }) : constant.detached();
  read_.insert(tensor.get());
  originals_[constant.identity()] = {.tensor = tensor};
  return tensor;
}

void Weights::add(const Constant& constant, const Form& form) {
  read_.insert(form.tensor.get());
  if (form.reordering && constant.size() > 0) {
    originals_.try_emplace(constant.identity(), form);
  }
}

Form Weights::original(const Constant& constant) const {
  const auto found = originals_.find(constant.identity());
  return found != originals_.end() ? found->second : Form{.tensor = constant.detached()};
}

size_t Weights::bytes_read_at_run() const {
  size_t bytes = 0;
  for (const Tensor* tensor : read_) {
    bytes += tensor->byte_size();
  }
  return bytes;
}

}  // namespace trivet

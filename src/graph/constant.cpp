#include "trivet/constant.h"

#include <mutex>
#include <unordered_map>

#include "base/checked.h"
#include "base/error.h"
#include "base/fork_safe_mutex.h"

namespace trivet {
namespace {

// The forms of a constant and of all those derived from it.
struct FormCache {
  ForkSafeMutex mutex;
  std::unordered_map<std::string, std::weak_ptr<const Tensor>> forms;
};

}  // namespace

struct Constant::Impl {
  DataType dtype = DataType::f32;
  Shape shape;
  int64_t size = 0;
  Tensor stored;
  Fill fill;
  std::string lineage;  // the recipes that lead here, which set this constant's keys apart
  std::shared_ptr<FormCache> cache = std::make_shared<FormCache>();
};

Constant::Constant(Tensor tensor) : impl_(std::make_shared<Impl>()) {
  impl_->dtype = tensor.dtype();
  impl_->shape = tensor.shape();
  impl_->size = tensor.size();
  impl_->stored = std::move(tensor);
}

Constant::Constant(DataType dtype, Shape shape, Fill fill) : impl_(std::make_shared<Impl>()) {
  if (!fill) {
    fail(ErrorCode::bad_argument, "a constant needs elements or a callback that makes them");
  }
  impl_->dtype = dtype;
  impl_->size = element_count(shape);
  checked_multiply(impl_->size, static_cast<int64_t>(size_of(dtype)));
  impl_->shape = std::move(shape);
  impl_->fill = std::move(fill);
}

DataType Constant::dtype() const {
  return impl_->dtype;
}

const Shape& Constant::shape() const {
  return impl_->shape;
}

int64_t Constant::size() const {
  return impl_->size;
}

size_t Constant::byte_size() const {
  return static_cast<size_t>(size()) * size_of(dtype());
}

const Tensor* Constant::stored() const {
  return impl_->fill ? nullptr : &impl_->stored;
}

Tensor Constant::read() const {
  if (!impl_->fill) {
    return impl_->stored;
  }
  Tensor tensor(dtype(), shape());
  impl_->fill(tensor);
  return tensor;
}

Constant Constant::derive(const std::string& recipe, DataType dtype, Shape shape, Fill fill) const {
  Constant derived(dtype, std::move(shape), std::move(fill));
  derived.impl_->lineage = impl_->lineage + recipe + '\n';
  derived.impl_->cache = impl_->cache;
  return derived;
}

std::shared_ptr<const Tensor> Constant::form(const std::string& key,
                                             const std::function<Tensor()>& make) const {
  FormCache& cache = *impl_->cache;
  const std::string full_key = impl_->lineage + key;
  std::unique_lock lock(cache.mutex.get());
  if (std::shared_ptr<const Tensor> existing = cache.forms[full_key].lock()) {
    return existing;
  }
  lock.unlock();  // `make` may ask for a relative's form
  auto made = std::make_shared<const Tensor>(make());
  lock.lock();
  if (std::shared_ptr<const Tensor> existing = cache.forms[full_key].lock()) {
    return existing;
  }
  cache.forms[full_key] = made;
  return made;
}

std::shared_ptr<const Tensor> Constant::detached() const {
  return form("detached", [this] { return impl_->fill ? read() : impl_->stored.clone(); });
}

}  // namespace trivet

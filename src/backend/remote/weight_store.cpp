#include "backend/remote/weight_store.h"

#include <unordered_set>

#include "base/integer.h"

namespace trivet::remote {
namespace {

// Small tensors go several to a message, since each message waits for its reply.
constexpr size_t kMostGathered = size_t{256} << 10;

std::span<const std::byte> bytes_of(const Weight& weight) {
  return {weight.tensor.data(), weight.tensor.byte_size()};
}

void write_all(std::span<Weight* const> weights, const Object& buffer, Client& client,
               const Interruption& interruption) {
  std::vector<std::byte> gathered;
  uint64_t start = 0;
  for (const Weight* weight : weights) {
    const std::span bytes = bytes_of(*weight);
    if (weight->offset + bytes.size() - start > kMostGathered) {
      client.write(buffer, start, gathered, interruption);
      gathered.clear();
      start = weight->offset;
    }
    if (bytes.size() > kMostGathered) {
      client.write(buffer, weight->offset, bytes, interruption);
    } else {
      gathered.resize(weight->offset - start);
      gathered.insert(gathered.end(), bytes.begin(), bytes.end());
    }
  }
  client.write(buffer, start, gathered, interruption);
}

}  // namespace

std::vector<std::shared_ptr<Weight>> WeightStore::share(std::span<const Tensor> tensors) {
  const std::scoped_lock lock(mutex_.get());
  std::erase_if(weights_, [](const auto& entry) { return entry.second.expired(); });
  std::vector<std::shared_ptr<Weight>> shared;
  for (const Tensor& tensor : tensors) {
    std::weak_ptr<Weight>& known = weights_[{tensor.data(), tensor.byte_size()}];
    std::shared_ptr<Weight>& weight = shared.emplace_back(known.lock());
    if (weight == nullptr) {
      known = weight = std::make_shared<Weight>(Weight{tensor});
    }
  }
  return shared;
}

size_t upload(std::span<const std::shared_ptr<Weight>> weights, Client& client,
              const Interruption& interruption) {
  std::vector<Weight*> lacking;
  std::unordered_set<const Weight*> seen;
  uint64_t bytes = 0;
  for (const std::shared_ptr<Weight>& weight : weights) {
    if ((weight->buffer == nullptr || !weight->buffer->is_live()) &&
        seen.insert(weight.get()).second) {
      weight->offset = round_up(bytes, kDeviceAlignment);
      bytes = weight->offset + weight->tensor.byte_size();
      lacking.push_back(weight.get());
    }
  }
  if (lacking.empty()) {
    return 0;
  }
  const auto buffer = std::make_shared<const Object>(client.allocate(bytes, interruption));
  write_all(lacking, *buffer, client, interruption);
  for (Weight* weight : lacking) {
    weight->buffer = buffer;
  }
  return bytes;
}

}  // namespace trivet::remote

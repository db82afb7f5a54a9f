// The constant tensors that a device holds. Each is sent once for each life of its process, however
// many plans and programs read it, and stays while one of them does.
#pragma once

#include <map>

#include "backend/remote/client.h"
#include "trivet/tensor.h"

namespace trivet::remote {

// What every tensor in a device's buffers starts at a multiple of: the widest vector.
inline constexpr uint64_t kDeviceAlignment = 128;

struct Weight {
  Tensor tensor;
  std::shared_ptr<const Object> buffer;  // which those that were sent together share
  uint64_t offset = 0;
};

class WeightStore {
 public:
  // From any thread. Tensors with the same memory get the same Weight.
  std::vector<std::shared_ptr<Weight>> share(std::span<const Tensor> tensors);

 private:
  ForkSafeMutex mutex_;
  std::map<std::pair<const std::byte*, size_t>, std::weak_ptr<Weight>> weights_;
};

// Sends those that the device lacks, and says how many bytes that was.
size_t upload(std::span<const std::shared_ptr<Weight>> weights, Client& client,
              const Interruption& interruption);

}  // namespace trivet::remote

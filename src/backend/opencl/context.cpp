#include "backend/opencl/context.h"

#include <algorithm>

#include "base/elements.h"
#include "base/error.h"

namespace trivet::opencl {
namespace {

// Kernels take offsets of 32 bits, of which the highest means that an operand is absent.
constexpr int64_t kLargestBuffer = (int64_t{1} << 32) - 2;

// Below this, to copy takes less time than to have the device map the pages.
constexpr size_t kLeastSharedBytes = size_t{64} << 10;

constexpr size_t kLongestLog = 2000;

std::string build_options(const Variant& variant) {
  return "-cl-std=CL1.2 -w" + variant.options;
}

std::string log_of(cl_program program, cl_device_id device) {
  size_t size = 0;
  TRIVET_CL(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  std::string log(size, '\0');
  TRIVET_CL(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG, size, log.data(),
            nullptr);
  return log.substr(0, std::min(log.find('\0'), kLongestLog));
}

}  // namespace

std::shared_ptr<Context> Context::open(const Hardware& hardware) {
  struct Registry {
    std::mutex mutex;
    std::vector<std::shared_ptr<Context>> contexts;
  };
  api();
  static Registry& registry = *new Registry;  // at exit, the driver may have gone before it
  const std::scoped_lock lock(registry.mutex);
  std::erase_if(registry.contexts, [](const auto& context) { return context->is_lost(); });
  const auto found = std::ranges::find(registry.contexts, hardware, &Context::hardware);
  return found != registry.contexts.end()
             ? *found
             : registry.contexts.emplace_back(std::make_shared<Context>(hardware));
}

Context::Context(Hardware hardware) : hardware_(std::move(hardware)) {
  cl_platform_id platform = nullptr;
  TRIVET_CL(clGetDeviceInfo, hardware_.id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id),
            static_cast<void*>(&platform), nullptr);
  const std::array<cl_context_properties, 3> properties = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
  context_.reset(
      TRIVET_CL_MAKE(clCreateContext, properties.data(), 1, &hardware_.id, nullptr, nullptr));
}

Owned<cl_command_queue> Context::make_queue(cl_command_queue_properties properties) const {
  return Owned<cl_command_queue>(
      TRIVET_CL_MAKE(clCreateCommandQueue, context_.get(), hardware_.id, properties));
}

Owned<cl_mem> Context::make_buffer(cl_mem_flags flags, size_t bytes, const void* host) const {
  if (const int64_t most = std::min(hardware_.limits.buffer_bytes, kLargestBuffer);
      std::cmp_greater(bytes, most)) {
    fail(ErrorCode::limit, "it needs a buffer of {} bytes, and the most is {}", bytes, most);
  }
  if (bytes == 0) {
    return make_buffer(CL_MEM_READ_WRITE, 1);
  }
  return Owned<cl_mem>(
      TRIVET_CL_MAKE(clCreateBuffer, context_.get(), flags, bytes, const_cast<void*>(host)));
}

bool Context::may_borrow(size_t bytes) const {
  return hardware_.maps_pages && bytes >= kLeastSharedBytes;
}

Owned<cl_mem> Context::borrow(cl_mem_flags flags, std::span<const std::byte> bytes) const {
  try {
    return make_buffer(flags | CL_MEM_USE_HOST_PTR, bytes.size(), bytes.data());
  } catch (const Error&) {
    return nullptr;  // some memory cannot be pinned; any other fault will meet the copy too
  }
}

std::shared_ptr<const Weight> Context::upload(const Tensor& tensor, bool halved,
                                              DeviceStatistics& counts) {
  const std::scoped_lock lock(mutex_);
  if (weights_.size() >= next_sweep_) {
    std::erase_if(weights_, [](const auto& entry) { return entry.second.expired(); });
    next_sweep_ = (2 * weights_.size()) + 1;
  }
  std::weak_ptr<const Weight>& known = weights_[{tensor.data(), tensor.byte_size(), halved}];
  if (std::shared_ptr<const Weight> weight = known.lock()) {
    return weight;
  }
  Tensor sent = tensor;
  Owned<cl_mem> memory;
  if (halved) {
    sent = Tensor(DataType::f16, tensor.shape());
    convert_elements(tensor, sent);
  } else if (may_borrow(tensor.byte_size())) {
    memory = borrow(kConstantFlags, {tensor.data(), tensor.byte_size()});
  }
  if (memory == nullptr) {
    memory = make_buffer(kConstantFlags | CL_MEM_COPY_HOST_PTR, sent.byte_size(), sent.data());
    counts.weight_bytes += sent.byte_size();
  }
  auto weight = std::make_shared<const Weight>(Weight{tensor, std::move(memory)});
  known = weight;
  return weight;
}

cl_program Context::program(const Variant& variant, const Findings& findings,
                            DeviceStatistics& counts) {
  const std::string key = variant.key();
  const std::scoped_lock lock(mutex_);
  if (const auto failed = failures_.find(key); failed != failures_.end()) {
    fail(ErrorCode::unsupported, "{}", failed->second);
  }
  Owned<cl_program>& program = programs_[key];
  if (const auto saved = findings.find(key); program == nullptr && saved != findings.end()) {
    program = load(variant, saved->second);
  }
  if (program == nullptr) {
    try {
      program = build(variant);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::unsupported) {
        failures_[key] = error.what();
      }
      throw;
    }
    ++counts.builds;
  }
  return program.get();
}

Owned<cl_program> Context::load(const Variant& variant, const std::string& binary) const {
  const size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  try {
    Owned<cl_program> program(TRIVET_CL_MAKE(clCreateProgramWithBinary, context_.get(), 1,
                                             &hardware_.id, &size, &bytes, nullptr));
    TRIVET_CL(clBuildProgram, program.get(), 1, &hardware_.id, build_options(variant).c_str(),
              nullptr, nullptr);
    return program;
  } catch (const Error&) {
    return nullptr;
  }
}

Owned<cl_program> Context::build(const Variant& variant) const {
  const std::string source = variant.source();
  const char* text = source.c_str();
  Owned<cl_program> program(
      TRIVET_CL_MAKE(clCreateProgramWithSource, context_.get(), 1, &text, nullptr));
  const cl_int status = api().clBuildProgram(program.get(), 1, &hardware_.id,
                                             build_options(variant).c_str(), nullptr, nullptr);
  if (status != CL_SUCCESS) {  // some tell of a kernel that is too large as of a lack of memory
    fail(ErrorCode::unsupported,
         "its driver cannot build {}{}: clBuildProgram gave the status {}{}", variant.file,
         variant.options, status,
         status == CL_BUILD_PROGRAM_FAILURE ? ": " + log_of(program.get(), hardware_.id) : "");
  }
  return program;
}

std::string binary_of(cl_program program) {
  size_t size = 0;
  TRIVET_CL(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, nullptr);
  std::string binary(size, '\0');
  char* bytes = binary.data();
  TRIVET_CL(clGetProgramInfo, program, CL_PROGRAM_BINARIES, sizeof(bytes),
            static_cast<void*>(&bytes), nullptr);
  return binary;
}

}  // namespace trivet::opencl

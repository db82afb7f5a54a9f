// The one interface behind which nodes run. A Backend compiles a run of nodes into a Partition,
// once; a Partition binds to shapes as a Launch, once for each plan; a Launch is submitted each
// run.
#pragma once

#include <exception>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "backend/binding.h"
#include "backend/device.h"
#include "backend/form.h"
#include "simd/target.h"
#include "threads/thread_pool.h"
#include "trivet/error.h"
#include "trivet/graph.h"

namespace trivet {

// The end of submitted work, and the error that it met, if any.
class Fence {
 public:
  Fence() = default;
  explicit Fence(std::exception_ptr error) : error_(std::move(error)) {}

  void wait() const {
    if (error_) {
      std::rethrow_exception(error_);
    }
  }

 private:
  std::exception_ptr error_;
};

class Reporter;

struct RunContext {
  std::span<std::byte* const> buffers;
  ThreadPool* pool = nullptr;
  const Interruption* interruption = nullptr;  // a launch that it cuts short must throw
  std::byte* scratch = nullptr;                // an area for each of the pool's threads
  int64_t scratch_stride = 0;
  uint64_t repetition = 0;  // how often the executor has run this stage: random nodes draw by it
  const Reporter* reporter = nullptr;  // if there is one, a launch times its commands and tells it
  const Whereabouts* whereabouts = nullptr;

  std::byte* address(Location location) const { return buffers[location.buffer] + location.offset; }
};

// Belongs to one executor, and may refer to its Partition and instructions.
class Launch {
 public:
  virtual ~Launch() = default;

  // Called once, when the arena has been laid out, to resolve the locations that were handed out.
  virtual void place(const MemoryMap& memory) = 0;

  // What each thread needs.
  virtual int64_t scratch_bytes() const { return 0; }

  // Of intermediate tensors in a device's own memory.
  virtual int64_t device_bytes() const { return 0; }

  // How those lie, if it has any.
  virtual const MemoryMap* device_memory() const { return nullptr; }

  virtual Fence submit(const RunContext& context) = 0;
};

// A constant operand that a partition keeps in a form of its own, so the Program need not.
struct PackedOperand {
  size_t operand = 0;
  Form form;  // without a tensor if the node has none
};

// Immutable, and shared between threads. It keeps no Node, Value or Constant.
class Partition {
 public:
  virtual ~Partition() = default;

  // Nodes are numbered as they were given to `compile`.
  virtual PackedOperand packed(size_t /*node*/) const { return {}; }

  // Whether it can run some of its nodes without the others.
  virtual bool is_divisible() const { return true; }

  // `instructions` are those nodes, with null for any that is not needed. Their operands have
  // passed the operators' rules.
  virtual std::unique_ptr<Launch> bind(std::span<const Instruction* const> instructions,
                                       Binding& binding) const = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual const char* name() const = 0;

  // What it is on this machine, or through that command. Throws why it is not usable.
  virtual std::string describe(const std::vector<std::string>& command) const = 0;

  // Why it will not run the node, or nothing if it will, whatever the symbols turn out to be.
  virtual std::string decline(Node node) const = 0;

  // For nodes that it has not declined, in the order in which they run. `saved` has, for each, the
  // form that a file holds, if any. It is checked, and taken in place of packing if its key is the
  // one that the backend wants.
  virtual std::unique_ptr<Partition> compile(std::span<const Node> nodes, const Target& target,
                                             std::span<const Form> saved) const = 0;

  // Whether it has memory of its own, which tensors must cross to. Only then is the rest used.
  virtual bool has_device() const { return false; }

  // Whether the device is a process, which a command may reach, and which can keep states.
  virtual bool is_remote() const { return false; }

  // The name by which its tuning is kept, if it has any. Throws if there is no such device.
  virtual std::string identify(const DeviceChoice& /*choice*/) const { return {}; }

  // What to pack for, where the program's own target is `host`.
  virtual InstructionSet instruction_set(InstructionSet host,
                                         const std::vector<std::string>& /*command*/) const {
    return host;
  }

  // Throws if it cannot start.
  virtual std::shared_ptr<Device> open(const DeviceChoice& /*choice*/, int /*threads*/) const {
    return nullptr;
  }
};

// Plain loops for every operator and type: the oracle, and the last resort.
const Backend& reference_backend();

// Tuned kernels on the executor's threads.
const Backend& cpu_backend();

// The same kernels in another process, and in one for the Hexagon DSP.
const Backend& device_backend();
const Backend& hexagon_backend();

// GPUs. It declines every node where there is no driver.
const Backend& opencl_backend();

// For an index that a kernel found at run.
Error index_error(const Instruction& source, int64_t index, int64_t low, int64_t high);

// In place of a list's first backend, this asks for placement by measurement.
inline constexpr std::string_view kAutoPlacement = "auto";

// The built-in ones, and then the registered.
std::vector<std::string_view> backend_names();

// Built in or registered. If there is none, the first gives null and the second lists the names.
const Backend* backend_called(std::string_view name);
const Backend& find_backend(std::string_view name);

}  // namespace trivet

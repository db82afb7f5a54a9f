// A compiled model: immutable, shared between threads, and independent of its source.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trivet/dim.h"
#include "trivet/graph.h"

#pragma GCC visibility push(default)
namespace trivet {

struct TensorInfo {
  std::string name;
  DataType dtype = DataType::f32;
  std::optional<Dims> shape;  // absent where even the rank is unknown until a run
  std::optional<Quantization> quantization;
  bool optional = false;  // an input that has a default, or that nothing reads
};

// One of the functions that a model offers, such as a TFLite signature.
struct EntryPoint {
  std::string name;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
};

// Where one node of the optimised graph runs.
struct NodePlacement {
  std::string node;
  std::string op;
  std::vector<std::string> sources;  // the model's nodes that it stands for
  std::string backend;
  std::string reason;  // why each backend listed before that one declined; empty if none did
  bool heavy = false;  // it multiplies matrices or convolves, so a slow backend shows
  bool pinned = false;
  size_t partition = 0;  // counted from 0 over the whole program
  // What crosses to its device for it in each run, and back. A tensor that several nodes of a
  // partition read counts for the first. Weights, and states that stay on the device, do not count.
  Dim bytes_in = 0;
  Dim bytes_out = 0;
  bool measured = false;  // "auto" placed it, and the reason has its time on each backend
};

struct ProgramData;

// A handle: copies share everything.
class Program {
 public:
  // Internal.
  explicit Program(std::shared_ptr<const ProgramData> data) : data_(std::move(data)) {}

  // There is at least one, and the first is the default.
  const std::vector<EntryPoint>& entry_points() const;
  // Throws, listing the names, if there is none of that name. An empty name means the first.
  const EntryPoint& entry_point(std::string_view name) const;

  // Those of the default entry point.
  const std::vector<TensorInfo>& inputs() const;
  const std::vector<TensorInfo>& outputs() const;

  // The entry points share these.
  const std::vector<TensorInfo>& states() const;
  const Metadata& metadata() const;

  // The nodes that backends run, in every entry point and subgraph. Shape arithmetic, which is
  // settled at bind, and the If and Loop nodes themselves belong to the executor, and are not
  // listed.
  const std::vector<NodePlacement>& placement() const;

  // Those of CompileOptions or LoadOptions.
  const std::vector<std::string>& device_command() const;
  const std::string& opencl_device() const;

  // The devices, each with its driver, whose tuning it keeps.
  const std::vector<std::string>& tuned_devices() const;

  // What a whole run took on each placement that "auto" tried. Empty if that was not asked for.
  const std::string& measurement() const;

  // The memory of the weights that runs read, packed.
  size_t weight_bytes() const;

  // The instruction set that the CPU's kernels were chosen for, such as "avx512".
  const char* instruction_set() const;

  // What loading had to do over again (see trivet/load.h), or compiling had no need to do.
  const std::vector<std::string>& notices() const;

  // As a .trivet file. The same model and options give the same bytes, unless they had anything
  // measured, and a loaded Program gives those that it was loaded from. The file is replaced in one
  // step, or else left as it was.
  void save(const std::filesystem::path& path) const;
  std::vector<std::byte> to_bytes() const;

  // Internal.
  const ProgramData& data() const { return *data_; }

 private:
  std::shared_ptr<const ProgramData> data_;
};

}  // namespace trivet
#pragma GCC visibility pop

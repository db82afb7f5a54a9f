#include "trivet/program.h"

#include "program/find_name.h"
#include "program/program_data.h"

namespace trivet {

const std::vector<EntryPoint>& Program::entry_points() const {
  return data_->entry_points;
}

const EntryPoint& Program::entry_point(std::string_view name) const {
  return entry_points()[find_entry_point(entry_points(), name)];
}

const std::vector<TensorInfo>& Program::inputs() const {
  return entry_points().front().inputs;
}

const std::vector<TensorInfo>& Program::outputs() const {
  return entry_points().front().outputs;
}

const std::vector<TensorInfo>& Program::states() const {
  return data_->states;
}

const Metadata& Program::metadata() const {
  return data_->metadata;
}

const std::vector<NodePlacement>& Program::placement() const {
  return data_->placement;
}

const std::vector<std::string>& Program::device_command() const {
  return data_->device_command;
}

const std::string& Program::opencl_device() const {
  return data_->opencl_device;
}

const std::vector<std::string>& Program::tuned_devices() const {
  return data_->tuned_devices;
}

const std::string& Program::measurement() const {
  return data_->measurement;
}

size_t Program::weight_bytes() const {
  return data_->weight_bytes;
}

const char* Program::instruction_set() const {
  return name_of(data_->target.instruction_set);
}

const std::vector<std::string>& Program::notices() const {
  return data_->notices;
}

void Program::save(const std::filesystem::path& path) const {
  write_file(path, file::Contents(data_->image).pieces());
}

std::vector<std::byte> Program::to_bytes() const {
  const file::Contents contents(data_->image);
  auto bytes = with_memory_limit([&] { return std::vector<std::byte>(contents.size()); });
  contents.copy_to(bytes.data());
  return bytes;
}

}  // namespace trivet

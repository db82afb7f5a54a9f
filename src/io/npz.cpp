#include "io/npz.h"

#include "base/allocate.h"
#include "base/error.h"
#include "import/zip.h"
#include "io/npy.h"

namespace trivet::io {
namespace {

constexpr std::string_view kSuffix = ".npy";
constexpr std::string_view kEmptyArchive = "PK\5\6";

Tensor read_array(const zip::Entry& entry) {
  const std::shared_ptr<std::byte> bytes = allocate(entry.size);
  if (!entry.read(bytes.get())) {
    fail(ErrorCode::malformed,
         "its bytes are damaged, encrypted, or compressed otherwise than by NumPy");
  }
  return read_npy({bytes.get(), entry.size});
}

}  // namespace

bool is_zip(Bytes file) {
  return as_text(file).starts_with("PK\3\4") || as_text(file).starts_with(kEmptyArchive);
}

NamedTensors read_npz(Bytes file) {
  NamedTensors tensors;
  const auto add = [&](const zip::Entry& entry) {
    std::string_view name = entry.name;
    if (!name.ends_with(kSuffix)) {
      fail(ErrorCode::malformed, "a zip archive, but not a .npz file: it holds '{}'", name);
    }
    name.remove_suffix(kSuffix.size());
    tensors.push_back({.name = std::string(name),
                       .tensor = with_context([&] { return fmt::format("array '{}'", name); },
                                              [&] { return read_array(entry); })});
  };
  if (!as_text(file).starts_with(kEmptyArchive) && !zip::for_each_entry(file, add)) {
    fail(ErrorCode::malformed, "the .npz file is cut short or damaged");
  }
  return tensors;
}

std::vector<std::byte> write_npz(const NamedTensors& tensors) {
  if (tensors.empty()) {
    fail(ErrorCode::bad_argument, "there are no arrays to put in a .npz file");
  }
  std::vector<zip::File> files;
  for (const auto& [name, tensor] : tensors) {
    files.push_back({printable(name).append(kSuffix), write_npy(tensor)});
  }
  return zip::make_archive(files);
}

}  // namespace trivet::io

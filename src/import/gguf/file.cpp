#include "import/gguf/file.h"

#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "base/failed_download.h"
#include "base/integer.h"
#include "base/utf8.h"

namespace trivet::gguf {
namespace {

constexpr std::string_view kMagic = "GGUF";
constexpr std::array<std::string_view, 3> kOldMagics = {"lmgg", "fmgg", "tjgg"};
constexpr int64_t kDefaultAlignment = 32;
constexpr uint32_t kMaxRank = 4;
constexpr size_t kLongestName = 1024;

// With an empty name: a key's length, type and one byte; a tensor's length, rank, type and offset.
constexpr size_t kSmallestField = 8 + 4 + 1;
constexpr size_t kSmallestTensor = 8 + 4 + 4 + 8;

std::string_view magic_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), std::min(bytes.size(), kMagic.size())};
}

bool is_older_format(std::span<const std::byte> bytes) {
  return std::ranges::count(kOldMagics, magic_of(bytes)) > 0;
}

void read_version(Cursor& cursor) {
  if (is_older_format(cursor.rest())) {
    fail(ErrorCode::unsupported,
         "the file is in the GGML format that came before GGUF; convert the model again");
  }
  if (magic_of(cursor.take(kMagic.size())) != kMagic) {
    fail(ErrorCode::malformed, "the file does not start with \"GGUF\"");
  }
  const auto version = cursor.number<uint32_t>();
  if (version != 0 && static_cast<uint16_t>(version) == 0) {
    fail(ErrorCode::unsupported, "the GGUF file is big-endian; Trivet reads little-endian ones");
  }
  if (version != 2 && version != 3) {
    fail(ErrorCode::unsupported, "the file is GGUF version {}; Trivet reads versions 2 and 3",
         version);
  }
}

std::string_view read_name(Cursor& cursor) {
  const std::string_view name = cursor.text();
  if (name.size() > kLongestName) {
    fail(ErrorCode::malformed, "the file is damaged: a name in it has {} bytes", name.size());
  }
  return name;
}

Shape read_shape(Cursor& cursor) {
  const auto rank = cursor.number<uint32_t>();
  if (rank > kMaxRank) {
    fail(ErrorCode::malformed, "it has {} dimensions, but GGUF allows {}", rank, kMaxRank);
  }
  Shape shape(rank);
  std::generate(shape.rbegin(), shape.rend(), [&] { return cursor.number<int64_t>(); });
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) {
    fail(ErrorCode::malformed, "its shape is {}", to_string(shape));
  }
  element_count(shape);  // throws if it overflows
  return shape;
}

std::string part_suffix(int64_t index, int64_t count) {
  return fmt::format("-{:05}-of-{:05}.gguf", index + 1, count);
}

// The path of the first part, without its suffix.
std::string split_prefix(const std::optional<std::filesystem::path>& path, int64_t count) {
  if (!path) {
    fail(ErrorCode::bad_argument,
         "the model is split into {} files, so give the path of the first, not its bytes", count);
  }
  const std::string name = path->string();
  const std::string suffix = part_suffix(0, count);
  if (!name.ends_with(suffix)) {
    fail(ErrorCode::bad_argument,
         "the file is the first of {} parts, so its name must end in '{}' for the others to be "
         "found",
         count, suffix);
  }
  return name.substr(0, name.size() - suffix.size());
}

void refuse_duplicates(const std::vector<TensorEntry>& tensors) {
  std::set<std::string_view> names;
  for (const TensorEntry& tensor : tensors) {
    if (!names.insert(tensor.name).second) {
      fail(ErrorCode::malformed, "two tensors are called '{}'", tensor.name);
    }
  }
}

}  // namespace

bool is_model(std::span<const std::byte> bytes) {
  return magic_of(bytes) == kMagic || is_older_format(bytes);
}

File::File(const SharedBytes& bytes, const std::optional<std::filesystem::path>& path)
    : File(bytes) {
  add_other_parts(path);
  refuse_duplicates(tensors_);
}

File::File(SharedBytes bytes) : file_(std::move(bytes)) {
  Cursor cursor(file_.bytes);
  read_version(cursor);
  const auto tensor_count = cursor.number<uint64_t>();
  const auto field_count = cursor.number<uint64_t>();
  read_fields(cursor, field_count);
  read_tensors(cursor, tensor_count);
}

void File::read_fields(Cursor& cursor, uint64_t count) {
  cursor.expect(count, kSmallestField, "keys");
  for (uint64_t index = 0; index < count; ++index) {
    const std::string_view key = read_name(cursor);
    const Field field =
        with_context([&] { return fmt::format("key '{}'", key); }, [&] { return Field(cursor); });
    if (!fields_.emplace(key, field).second) {
      fail(ErrorCode::malformed, "the key '{}' occurs twice", key);
    }
  }
}

void File::read_tensors(Cursor& cursor, uint64_t count) {
  const int64_t alignment = integer("general.alignment").value_or(kDefaultAlignment);
  if (alignment <= 0 || !std::has_single_bit<uint64_t>(alignment)) {
    fail(ErrorCode::malformed, "general.alignment must be a power of two, not {}", alignment);
  }
  cursor.expect(count, kSmallestTensor, "tensors");
  std::vector<uint64_t> offsets;
  for (uint64_t index = 0; index < count; ++index) {
    TensorEntry& tensor = tensors_.emplace_back();
    tensor.name = read_name(cursor);
    with_context([&] { return fmt::format("tensor '{}'", tensor.name); },
                 [&] {
                   tensor.shape = read_shape(cursor);
                   tensor.type = cursor.number<uint32_t>();
                   offsets.push_back(cursor.number<uint64_t>());
                 });
  }

  const size_t size = file_.bytes.size();
  const auto start = round_up<size_t>(size - cursor.rest().size(), alignment);
  for (size_t index = 0; index < count; ++index) {
    TensorEntry& tensor = tensors_[index];
    const uint64_t offset = offsets[index];
    if (offset % alignment != 0) {
      fail(ErrorCode::malformed, "tensor '{}' lies at {}, which is not a multiple of {}",
           tensor.name, offset, alignment);
    }
    if (start > size || offset > size - start) {
      fail(ErrorCode::malformed, "the file is cut short: its {} bytes end before tensor '{}'", size,
           tensor.name);
    }
    tensor.data = {file_.bytes.subspan(start + offset), file_.owner};
  }
}

void File::add_other_parts(const std::optional<std::filesystem::path>& path) {
  const int64_t count = integer("split.count").value_or(1);
  if (count <= 1) {
    return;
  }
  if (const int64_t index = integer("split.no").value_or(0); index != 0) {
    fail(ErrorCode::bad_argument,
         "the file is a later part of a split model; name the first, which ends in '{}'",
         part_suffix(0, count));
  }
  const std::string prefix = split_prefix(path, count);
  for (int64_t index = 1; index < count; ++index) {
    const std::string name = prefix + part_suffix(index, count);
    with_context([&] { return fmt::format("part {} of {}", index + 1, count); },
                 [&] {
                   const SharedBytes bytes = map_file(name);
                   refuse_failed_download(bytes.bytes);
                   const File part(bytes);
                   if (part.integer("split.no") != index || part.integer("split.count") != count) {
                     fail(ErrorCode::malformed, "'{}' holds another part", name);
                   }
                   tensors_.insert(tensors_.end(), part.tensors_.begin(), part.tensors_.end());
                 });
  }
  const std::optional<int64_t> expected = integer("split.tensors.count");
  if (expected && *expected != std::ssize(tensors_)) {
    fail(ErrorCode::malformed, "the {} parts should hold {} tensors, but hold {}", count, *expected,
         tensors_.size());
  }
}

template <class T>
std::optional<T> File::get(std::string_view key, T (Field::*getter)() const) const {
  const auto found = fields_.find(key);
  if (found == fields_.end()) {
    return std::nullopt;
  }
  return with_context([&] { return fmt::format("key '{}'", key); },
                      [&] { return (found->second.*getter)(); });
}

std::optional<int64_t> File::integer(std::string_view key) const {
  return get(key, &Field::integer);
}

std::optional<double> File::real(std::string_view key) const {
  return get(key, &Field::real);
}

std::optional<std::string> File::text(std::string_view key) const {
  return get(key, &Field::text);
}

std::optional<std::vector<int64_t>> File::integers(std::string_view key) const {
  return get(key, &Field::integers);
}

Metadata File::metadata() const {
  Metadata metadata;
  for (const auto& [key, field] : fields_) {
    metadata[valid_utf8(key)] = field.to_string();
  }
  return metadata;
}

}  // namespace trivet::gguf

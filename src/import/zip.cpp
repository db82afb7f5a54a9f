#include "import/zip.h"

#include <minizip/unzip.h>
#include <minizip/zip.h>

#include <algorithm>
#include <memory>

#include "base/error.h"

namespace trivet::zip {
namespace {

constexpr size_t kLongestName = 65535;
constexpr uint64_t kMostExpansion = 1032;   // that deflate can give
constexpr uint64_t kLargestStep = 1 << 30;  // minizip counts a call's bytes in an int

// Memory, as the file that minizip reads or writes. It never grows, so that no call can throw.
struct Stream {
  std::span<std::byte> bytes;
  uint64_t size = 0;
  uint64_t place = 0;

  static Stream& of(void* stream) { return *static_cast<Stream*>(stream); }

  // The next bytes, as far as there are any before `end`.
  std::span<std::byte> advance(uint64_t count, uint64_t end) {
    const uint64_t first = std::min(place, end);
    place = first + std::min(count, end - first);
    size = std::max(size, place);
    return bytes.subspan(first, place - first);
  }
};

zlib_filefunc64_def functions_on(Stream& memory) {
  return {.zopen64_file = [](void* opaque, const void* /*name*/, int /*mode*/) { return opaque; },
          .zread_file = [](void* opaque, void* /*file*/, void* to, uLong count) -> uLong {
            const std::span part = Stream::of(opaque).advance(count, Stream::of(opaque).size);
            std::ranges::copy(part, static_cast<std::byte*>(to));
            return part.size();
          },
          .zwrite_file = [](void* opaque, void* /*file*/, const void* from, uLong count) -> uLong {
            const std::span part =
                Stream::of(opaque).advance(count, Stream::of(opaque).bytes.size());
            std::copy_n(static_cast<const std::byte*>(from), part.size(), part.begin());
            return part.size();
          },
          .ztell64_file = [](void* opaque, void* /*file*/) -> ZPOS64_T {
            return Stream::of(opaque).place;
          },
          .zseek64_file = [](void* opaque, void* /*file*/, ZPOS64_T offset, int origin) -> long {
            Stream& stream = Stream::of(opaque);
            const uint64_t start = origin == ZLIB_FILEFUNC_SEEK_END ? stream.size : stream.place;
            stream.place = offset + (origin == ZLIB_FILEFUNC_SEEK_SET ? 0 : start);
            return stream.place <= stream.size ? 0 : -1;
          },
          .zclose_file = [](void* /*opaque*/, void* /*file*/) { return 0; },
          .zerror_file = [](void* /*opaque*/, void* /*file*/) { return 0; },
          .opaque = &memory};
}

bool read_current(unzFile archive, uint64_t size, std::byte* to) {
  bool whole = unzOpenCurrentFile(archive) == UNZ_OK;
  for (uint64_t done = 0; whole && done < size; done += kLargestStep) {
    const auto count = static_cast<int>(std::min(size - done, kLargestStep));
    whole = unzReadCurrentFile(archive, to + done, count) == count;
  }
  return unzCloseCurrentFile(archive) == UNZ_OK && whole;  // which compares the checksum
}

bool append(zipFile archive, const File& file) {
  constexpr uLong kNameIsUtf8 = 1 << 11;
  const zip_fileinfo info{.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
  const uint64_t size = file.bytes.size();
  bool whole =
      zipOpenNewFileInZip4_64(archive, file.name.c_str(), &info, nullptr, 0, nullptr, 0, nullptr,
                              /*method=*/0, /*level=*/0, /*raw=*/0, 0, 0, 0, nullptr, 0, 0,
                              kNameIsUtf8, /*zip64=*/size >= UINT32_MAX) == ZIP_OK;
  for (uint64_t done = 0; whole && done < size; done += kLargestStep) {
    whole = zipWriteInFileInZip(archive, &file.bytes[done], std::min(size - done, kLargestStep)) ==
            ZIP_OK;
  }
  return whole && zipCloseFileInZip(archive) == ZIP_OK;
}

}  // namespace

bool for_each_entry(std::span<const std::byte> archive,
                    const std::function<void(const Entry&)>& visit) {
  Stream stream{{const_cast<std::byte*>(archive.data()), archive.size()}, archive.size()};
  zlib_filefunc64_def functions = functions_on(stream);
  const std::unique_ptr<void, decltype(&unzClose)> reader(unzOpen2_64("", &functions), unzClose);
  unz_global_info64 directory{};
  if (unzGetGlobalInfo64(reader.get(), &directory) != UNZ_OK) {
    return false;
  }
  std::string name(kLongestName, '\0');
  for (uint64_t i = 0; i < directory.number_entry; ++i) {
    unz_file_info64 info{};
    if ((i == 0 ? unzGoToFirstFile : unzGoToNextFile)(reader.get()) != UNZ_OK ||
        unzGetCurrentFileInfo64(reader.get(), &info, name.data(), name.size(), nullptr, 0, nullptr,
                                0) != UNZ_OK) {
      return false;
    }
    if (info.uncompressed_size / kMostExpansion > archive.size()) {
      return false;
    }
    visit({name.substr(0, info.size_filename), info.uncompressed_size,
           [&](std::byte* to) { return read_current(reader.get(), info.uncompressed_size, to); }});
  }
  return true;
}

std::vector<std::byte> make_archive(std::span<const File> files) {
  constexpr size_t kMostOverhead = 256;  // of an entry's two headers, or of the archive's end
  size_t room = kMostOverhead;
  for (const File& file : files) {
    if (file.name.size() > kLongestName) {
      fail(ErrorCode::limit, "a name in a zip archive may have {} bytes, not {}", kLongestName,
           file.name.size());
    }
    room += kMostOverhead + (2 * file.name.size()) + file.bytes.size();
  }
  std::vector<std::byte> bytes(room);
  Stream stream{bytes};
  zlib_filefunc64_def functions = functions_on(stream);
  zipFile archive = zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &functions);
  const bool whole =
      std::ranges::all_of(files, [&](const File& file) { return append(archive, file); });
  if (zipClose(archive, nullptr) != ZIP_OK || !whole) {
    fail(ErrorCode::limit, "out of memory for a zip archive");
  }
  bytes.resize(stream.size);
  return bytes;
}

}  // namespace trivet::zip

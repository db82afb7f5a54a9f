#include "base/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/allocate.h"
#include "base/descriptor.h"
#include "base/error.h"

namespace trivet {
namespace {

thread_local std::vector<std::filesystem::path>* mapped_paths = nullptr;

[[noreturn]] void fail_system(const char* action, const std::filesystem::path& path) {
  const std::string reason = std::generic_category().message(errno);
  fail(ErrorCode::bad_argument, "cannot {} '{}': {}", action, path.string(), reason);
}

Descriptor open_file(const std::filesystem::path& path, int flags) {
  return Descriptor(open(path.c_str(), flags | O_CLOEXEC, 0666));
}

bool write_all(const Descriptor& file, Pieces pieces) {
  for (std::span<const std::byte> bytes : pieces) {
    while (file.is_open() && !bytes.empty()) {
      const ssize_t written = write(file.number(), bytes.data(), bytes.size());
      if (written >= 0) {
        bytes = bytes.subspan(written);
      } else if (errno != EINTR) {
        return false;
      }
    }
  }
  return file.is_open();
}

// It may be refused.
void advise(std::span<const std::byte> bytes, int advice) {
  const size_t within_page = reinterpret_cast<uintptr_t>(bytes.data()) % sysconf(_SC_PAGESIZE);
  madvise(const_cast<std::byte*>(bytes.data()) - within_page, within_page + bytes.size(), advice);
}

}  // namespace

SharedBytes aligned_copy(std::span<const std::byte> bytes) {
  const std::shared_ptr<std::byte> memory = allocate(bytes.size());
  std::ranges::copy(bytes, memory.get());
  return {{memory.get(), bytes.size()}, memory};
}

std::vector<std::filesystem::path> files_mapped_by(const std::function<void()>& work) {
  std::vector<std::filesystem::path> paths;
  const auto stop_listing = [](auto*) { mapped_paths = nullptr; };
  const std::unique_ptr<decltype(paths), decltype(stop_listing)> listing(mapped_paths = &paths);
  work();
  return paths;
}

SharedBytes map_file(const std::filesystem::path& path) {
  if (mapped_paths != nullptr) {
    mapped_paths->push_back(path);
  }
  const Descriptor file = open_file(path, O_RDONLY | O_NONBLOCK);  // a pipe must not block
  struct stat status{};
  if (!file.is_open() || fstat(file.number(), &status) != 0) {
    fail_system("open", path);
  }
  if (!S_ISREG(status.st_mode)) {
    fail(ErrorCode::bad_argument, "'{}' is {}", path.string(),
         S_ISDIR(status.st_mode) ? "a folder, not a file" : "not a regular file");
  }
  const auto size = static_cast<size_t>(status.st_size);
  if (size == 0) {
    return {};
  }
  void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (address == MAP_FAILED) {
    fail_system("map", path);
  }
  return {.bytes = {static_cast<const std::byte*>(address), size},
          .owner = std::shared_ptr<void>(address, [size](void* start) { munmap(start, size); })};
}

bool is_terminal(std::FILE* stream) {
  return isatty(fileno(stream)) != 0;
}

void prefetch(std::span<const std::byte> bytes) {
  advise(bytes, MADV_POPULATE_READ);  // before Linux 5.14, the pages come as they are read
}

void release_pages(std::span<const std::byte> bytes) {
  advise(bytes, MADV_DONTNEED);
}

void write_file(const std::filesystem::path& path, Pieces pieces) {
  std::error_code ignored;
  if (std::filesystem::is_other(path, ignored)) {
    if (!write_all(open_file(path, O_WRONLY), pieces)) {
      fail_system("write", path);
    }
    return;
  }
  const std::filesystem::path target =
      std::filesystem::exists(path, ignored) ? std::filesystem::canonical(path, ignored) : path;
  // The target's own name may be as long as a name can be.
  const std::filesystem::path partial =
      target.parent_path() / fmt::format("{:x}.{}.partial", hash_value(target), gettid());
  const Descriptor file = open_file(partial, O_WRONLY | O_CREAT | O_TRUNC);
  if (!file.is_open()) {
    fail_system("write", path);
  }
  if (struct stat old{}; stat(target.c_str(), &old) == 0) {
    fchmod(file.number(), old.st_mode & ACCESSPERMS);
  }
  if (!write_all(file, pieces) || fsync(file.number()) != 0 ||
      rename(partial.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    unlink(partial.c_str());
    errno = cause;
    fail_system("write", path);
  }
}

}  // namespace trivet

#include "device/linux/linux_platform.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "device/move_all.h"
#include "simd/target.h"
#include "trivet/error.h"

namespace trivet::device {
namespace {

// Kernels tile for the cache, and touch little of it. What they leave alone takes no memory.
constexpr int64_t kScratchBytes = int64_t{256} << 20;

// As long as the workers stay awake: past the gap between two runs in a loop.
constexpr int64_t kNanosecondsAwake = 400'000;

std::byte* map_memory(size_t bytes, int protection, int flags, int descriptor, uint64_t offset) {
  void* memory = mmap(nullptr, bytes, protection, flags, descriptor, static_cast<off_t>(offset));
  return memory != MAP_FAILED ? static_cast<std::byte*>(memory) : nullptr;
}

std::byte* map_zeros(size_t bytes, int flags) {
  return map_memory(bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

bool was_interrupted(int64_t status) {
  return status < 0 && errno == EINTR;
}

bool is_socket(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode);
}

}  // namespace

LinuxPlatform::LinuxPlatform() : is_socket_(is_socket(STDIN_FILENO)) {}

int64_t LinuxPlatform::receive_some(std::span<std::byte> bytes) {
  if (!is_socket_) {
    return read(STDIN_FILENO, bytes.data(), bytes.size());
  }
  iovec piece{bytes.data(), bytes.size()};
  alignas(cmsghdr) std::array<std::byte, CMSG_LEN(sizeof(int))> control = {};  // no room for two
  msghdr message{.msg_iov = &piece,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  const int64_t count = recvmsg(STDIN_FILENO, &message, 0);
  if (const cmsghdr* header = count > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
      header != nullptr && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == control.size()) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(header), sizeof(number));
    received_ = Descriptor(number);
  }
  return count;
}

bool LinuxPlatform::receive(std::span<std::byte> bytes) {
  if (std::exchange(has_replied_, false)) {
    for (const int64_t bedtime = nanoseconds() + kNanosecondsAwake;
         !has_input() && nanoseconds() < bedtime;) {
      std::this_thread::yield();
    }
  }
  return move_all(bytes, [this](auto left) { return receive_some(left); }, was_interrupted);
}

bool LinuxPlatform::send(std::span<const std::byte> bytes) {
  has_replied_ = true;
  return move_all(
      bytes, [](auto left) { return write(STDOUT_FILENO, left.data(), left.size()); },
      was_interrupted);
}

bool LinuxPlatform::has_input() {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  return poll(&input, 1, 0) > 0;
}

Status LinuxPlatform::start(const Name& instruction_set, int threads, Processor& processor) {
  try {
    Target target = host_target();
    if (instruction_set[0] != '\0') {
      target.instruction_set = parse_instruction_set(instruction_set.data(), "the target");
    }
    std::ranges::copy(std::string_view(name_of(target.instruction_set)),
                      processor.instruction_set.begin());
    processor.micro = &micro_kernels(target.instruction_set);
    processor.l2_bytes = target.l2_bytes;
  } catch (const Error&) {
    return Status::unsupported;
  }
  processor.scratch_bytes = kScratchBytes;
  processor.scratch = map_zeros(threads * kScratchBytes, MAP_NORESERVE);
  pool_.emplace(threads);
  return processor.scratch != nullptr ? Status::ok : Status::exhausted;
}

std::byte* LinuxPlatform::allocate(size_t bytes) {
  std::byte* memory = map_zeros(bytes, 0);
  if (memory != nullptr) {
    madvise(memory, bytes, MADV_HUGEPAGE);  // advice: it may be refused
  }
  return memory;
}

std::byte* LinuxPlatform::map(uint64_t offset, size_t bytes, bool writable) {
  const Descriptor descriptor = std::move(received_);
  struct stat status{};
  if (fstat(descriptor.number(), &status) != 0 || std::cmp_greater(offset, status.st_size) ||
      bytes > status.st_size - offset) {
    return nullptr;
  }
  return map_memory(bytes, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, descriptor.number(),
                    offset);
}

void LinuxPlatform::release(std::span<std::byte> memory) {
  munmap(memory.data(), memory.size());
}

int64_t LinuxPlatform::nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void exit_with_host() {
  ucred host{};
  socklen_t size = sizeof(host);
  const bool is_known = getsockopt(STDIN_FILENO, SOL_SOCKET, SO_PEERCRED, &host, &size) == 0;
  const int process = is_known ? static_cast<int>(syscall(SYS_pidfd_open, host.pid, 0)) : -1;
  std::thread([process] {
    // An output that nobody reads any more has an event too, whatever is asked for.
    std::array<pollfd, 2> watched = {{{.fd = process, .events = POLLIN}, {.fd = STDOUT_FILENO}}};
    while (poll(watched.data(), watched.size(), -1) < 0 && errno == EINTR) {
    }
    _exit(0);
  }).detach();
}

}  // namespace trivet::device

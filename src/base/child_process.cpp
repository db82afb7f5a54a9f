#include "base/child_process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>

#include "base/error.h"
#include "base/processor.h"

namespace trivet {
namespace {

struct Ends {
  Descriptor own;
  Descriptor other;
};

// An application may have closed its standard streams, whose numbers these must not take.
Ends ends_of(const std::array<int, 2>& pair) {
  const auto raised = [](int number) {
    const Descriptor low(number);
    return Descriptor(fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  };
  return {raised(pair[0]), raised(pair[1])};
}

// Gives the system's error number, or 0.
int spawn(const std::vector<std::string>& arguments, int stream, int errors, int& id) {
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(),
                         [](const std::string& text) { return const_cast<char*>(text.c_str()); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, stream, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, stream, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const int error = posix_spawnp(&id, pointers[0], &actions, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

// Nothing if the application has reaped it. Its `si_pid` is 0 while it lives.
std::optional<siginfo_t> peek_at(int id) {
  siginfo_t info{};
  const bool found = waitid(P_PID, id, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
  return found ? std::optional(info) : std::nullopt;
}

std::optional<size_t> count_moved(ssize_t result) {
  if (result > 0) {
    return result;
  }
  return result < 0 && (errno == EAGAIN || errno == EINTR) ? std::optional(0) : std::nullopt;
}

std::string last_line(std::string text) {
  constexpr size_t kLongest = 200;
  text.erase(text.find_last_not_of("\r\n") + 1);
  return text.substr(text.find_last_of('\n') + 1, kLongest);
}

}  // namespace

ChildProcess::ChildProcess(const std::vector<std::string>& arguments) : owner_(process_id()) {
  // One socket serves both streams: it carries descriptors, and raises no SIGPIPE.
  std::array sockets = {-1, -1};
  std::array pipe = {-1, -1};
  int error = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) == 0 &&
                      pipe2(pipe.data(), O_CLOEXEC) == 0 && fcntl(pipe[0], F_SETFL, O_NONBLOCK) == 0
                  ? 0
                  : errno;
  Ends stream = ends_of(sockets);
  Ends errors = ends_of(pipe);
  if (error == 0) {
    const bool are_open = stream.own.is_open() && stream.other.is_open() && errors.own.is_open() &&
                          errors.other.is_open();
    error = are_open ? spawn(arguments, stream.other.number(), errors.other.number(), id_) : EMFILE;
  }
  if (error != 0) {
    fail(ErrorCode::device_lost, "cannot run '{}': {}", arguments[0],
         std::generic_category().message(error));
  }
  socket_ = std::move(stream.own);
  errors_ = std::move(errors.own);
}

// Until it is reaped, its number is no other process's. Its group holds whatever it started.
ChildProcess::~ChildProcess() {
  if (!is_inherited() && peek_at(id_)) {
    kill(-id_, SIGKILL);
    while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
}

std::optional<size_t> ChildProcess::send(Pieces pieces, int descriptor) {
  std::array<iovec, 16> vectors = {};
  pieces = pieces.first(std::min(pieces.size(), vectors.size()));
  std::ranges::transform(pieces, vectors.begin(), [](std::span<const std::byte> piece) {
    return iovec{const_cast<std::byte*>(piece.data()), piece.size()};
  });
  msghdr message{.msg_iov = vectors.data(), .msg_iovlen = pieces.size()};
  alignas(cmsghdr) std::array<std::byte, CMSG_SPACE(sizeof(int))> control = {};
  if (descriptor >= 0) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &descriptor, sizeof(int));
  }
  return count_moved(sendmsg(socket_.number(), &message, MSG_DONTWAIT | MSG_NOSIGNAL));
}

// With no room for descriptors, any that the child sends are dropped.
std::optional<size_t> ChildProcess::receive(std::span<std::byte> bytes) {
  return count_moved(recv(socket_.number(), bytes.data(), bytes.size(), MSG_DONTWAIT));
}

void ChildProcess::end_input() {
  shutdown(socket_.number(), SHUT_WR);
}

void ChildProcess::wait(Direction direction, std::chrono::milliseconds longest) {
  const int16_t event = direction == Direction::send ? POLLOUT : POLLIN;
  std::array<pollfd, 2> watched = {
      {{.fd = socket_.number(), .events = event}, {.fd = errors_.number(), .events = POLLIN}}};
  if (poll(watched.data(), watched.size(), static_cast<int>(longest.count())) > 0 &&
      watched[1].revents != 0) {
    read_errors();
  }
}

// As much as the pipe holds, so that a child which never stops cannot keep its host here.
void ChildProcess::read_errors() {
  constexpr size_t kPiece = 4096;
  constexpr int kPiecesInAPipe = 16;
  std::array<char, kPiece> piece = {};
  for (int i = 0; i < kPiecesInAPipe && errors_.is_open(); ++i) {
    const std::optional<size_t> count = count_moved(read(errors_.number(), piece.data(), kPiece));
    if (!count) {
      errors_ = Descriptor();
    } else if (*count == 0) {
      return;
    }
    latest_errors_.append(piece.data(), count.value_or(0));
    latest_errors_.erase(0, latest_errors_.size() - std::min(latest_errors_.size(), kPiece));
  }
}

std::string ChildProcess::describe_end() {
  // A process closes its descriptors a moment before it ends.
  constexpr int kMostMilliseconds = 200;
  std::optional<siginfo_t> info = peek_at(id_);
  for (int waited = 0; info && info->si_pid == 0 && waited < kMostMilliseconds; ++waited) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    info = peek_at(id_);
  }
  std::string text = "hung up";
  if (info && info->si_pid != 0) {
    const char* signal = sigabbrev_np(info->si_status);
    text = info->si_code == CLD_EXITED ? fmt::format("exited with status {}", info->si_status)
           : signal != nullptr         ? fmt::format("was killed by SIG{}", signal)
                                       : fmt::format("was killed by signal {}", info->si_status);
  }
  read_errors();
  const std::string line = last_line(latest_errors_);
  return line.empty() ? text : fmt::format("{}, having said \"{}\"", text, line);
}

bool ChildProcess::is_inherited() const {
  return process_id() != owner_;
}

std::string filter_through(const std::vector<std::string>& arguments, std::string_view input,
                           std::chrono::milliseconds longest) {
  constexpr std::chrono::milliseconds kPause{20};
  std::optional<ChildProcess> child;
  try {
    child.emplace(arguments);
  } catch (const Error&) {
    return {};
  }
  std::string output;
  std::span<const std::byte> unsent = std::as_bytes(std::span(input));
  std::array<char, 1 << 14> piece = {};
  for (const auto end = std::chrono::steady_clock::now() + longest;
       std::chrono::steady_clock::now() < end;) {
    child->wait(unsent.empty() ? ChildProcess::Direction::receive : ChildProcess::Direction::send,
                kPause);
    if (!unsent.empty()) {
      unsent = unsent.subspan(child->send({&unsent, 1}, -1).value_or(unsent.size()));
    }
    if (unsent.empty()) {
      child->end_input();
    }
    const std::optional<size_t> count = child->receive(std::as_writable_bytes(std::span(piece)));
    if (!count) {
      break;
    }
    output.append(piece.data(), *count);
  }
  return output;
}

std::filesystem::path own_folder() {
  Dl_info info{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_folder), &info, reinterpret_cast<void**>(&object),
          RTLD_DL_LINKMAP);
  const bool is_library = object != nullptr && object->l_name[0] != '\0';
  std::error_code ignored;
  return std::filesystem::canonical(is_library ? object->l_name : "/proc/self/exe", ignored)
      .parent_path();
}

}  // namespace trivet

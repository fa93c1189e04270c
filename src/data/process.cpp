#include "data/process.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/error.h"
#include "data/thread.h"

namespace sorus::data {
namespace {

using namespace std::chrono_literals;

constexpr int kPollMilliseconds = 20;
constexpr size_t kMostRowsInRequest = 256;

enum class Reply : uint8_t { Row, Error, ForeignError };

struct Disconnected {};

/// Whole messages over a stream socket. Other forks may hold its ends open, so it also asks whether the peer lives.
class Socket {
 public:
  Socket(int descriptor, std::function<bool()> peer_lives)
      : descriptor_(descriptor), peer_lives_(std::move(peer_lives)) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() { close(descriptor_); }

  void send(const std::string& bytes) {
    const size_t size = bytes.size();
    write(reinterpret_cast<const char*>(&size), sizeof(size));
    write(bytes.data(), size);
  }

  /// Heeds a stop only before the message begins, so that the next pass finds the socket in step.
  std::string_view receive() {
    while (!wait(POLLIN)) throw_if_stopped();
    size_t size = 0;
    read(reinterpret_cast<char*>(&size), sizeof(size));
    if (buffer_.size() < size) buffer_.resize(size);
    read(buffer_.data(), size);
    return {buffer_.data(), size};
  }

 private:
  bool wait(int16_t event) const {
    pollfd request{descriptor_, event, 0};
    if (poll(&request, 1, kPollMilliseconds) > 0) return true;
    if (!peer_lives_()) throw Disconnected{};
    return false;
  }

  /// The bytes that a call moved. If it would have blocked, waits for `event`.
  size_t progress(ssize_t result, int16_t event) const {
    if (result > 0) return result;
    if (result == 0 || (errno != EAGAIN && errno != EINTR)) throw Disconnected{};
    wait(event);
    return 0;
  }
  void write(const char* bytes, size_t size) const {
    for (size_t done = 0; done < size;) {
      done += progress(::send(descriptor_, bytes + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL), POLLOUT);
    }
  }
  void read(char* bytes, size_t size) const {
    for (size_t done = 0; done < size;) {
      done += progress(recv(descriptor_, bytes + done, size - done, MSG_DONTWAIT), POLLIN);
    }
  }

  int descriptor_;
  std::function<bool()> peer_lives_;
  std::string buffer_;
};

/// How the child ended, or nothing while it runs. It is left for the host to reap.
std::optional<std::string> fate_of(int pid) {
  siginfo_t info{};
  if (waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return "ended";
  if (info.si_pid == 0) return std::nullopt;
  if (info.si_code == CLD_EXITED) return message("exited with status ", info.si_status);
  const char* hint = info.si_status == SIGKILL ? " (SIGKILL, which the system sends when memory runs out)" : "";
  return message("was killed by signal ", info.si_status, info.si_status == SIGSEGV ? " (SIGSEGV)" : hint);
}

class Child {
 public:
  Child(int pid, int socket, ForeignLoader load)
      : pid_(pid), socket_(socket, [pid] { return !fate_of(pid); }), load_(std::move(load)) {}

  void work(Channel& input, Channel& output, const Pass& pass) {
    const std::lock_guard one_pass_at_a_time(mutex_);
    size_t most_rows = 1;
    while (auto first = input.pop()) {
      std::vector<Row> rows;
      for (auto row = std::move(first); row; row = rows.size() < most_rows ? input.try_pop() : std::nullopt) {
        rows.push_back(std::move(*row));
      }
      const auto start = std::chrono::steady_clock::now();
      WireReader reply(exchange(rows, pass), load_);
      // Requests grow until the trip costs little beside the work, and no further.
      const auto time = std::chrono::steady_clock::now() - start;
      if (time < 5ms) most_rows = std::min(2 * rows.size(), kMostRowsInRequest);
      if (time > 20ms) most_rows = (rows.size() + 1) / 2;
      for (Row& row : rows) {
        const auto kind = reply.number<Reply>();
        if (kind == Reply::ForeignError) throw ForeignError(reply.foreign());
        if (kind == Reply::Error) fail(ErrorKind::Runtime, reply.string());
        row.values = reply.values();
        output.push(std::move(row));
      }
    }
  }

 private:
  std::string_view exchange(const std::vector<Row>& rows, const Pass& pass) {
    WireWriter request;
    request.number(pass.round);
    for (const Row& row : rows) {
      request.number(row.index);
      request.number(row.is_batch);
      request.number(row.seed);
      request.values(row.values);
    }
    try {
      if (owes_reply_) socket_.receive();  // to a pass that was cut short
      socket_.send(request.bytes());
      owes_reply_ = true;
      const std::string_view reply = socket_.receive();
      owes_reply_ = false;
      return reply;
    } catch (const Disconnected&) {
      // A dying process closes its files a moment before it can be waited for.
      for (int tries = 0; tries < 200 && !fate_of(pid_); ++tries) std::this_thread::sleep_for(5ms);
      fail(ErrorKind::Runtime, "The dataset worker process ", pid_, " ",
           fate_of(pid_).value_or("closed its connection"), " while it had ", describe(rows.front()),
           rows.size() > 1 ? message(" and ", rows.size() - 1, " more") : "",
           " to do. Pass python_multiprocessing=False to run that code in this process.");
    }
  }

  int pid_;
  Socket socket_;
  ForeignLoader load_;
  std::mutex mutex_;
  bool owes_reply_ = false;
};

/// The results of the request's rows, up to and including the first error.
void answer(WireReader& request, const Transform& transform, WireWriter& reply) {
  while (!request.at_end()) {
    const size_t sound_bytes = reply.bytes().size();
    try {
      Row row;
      row.index = request.number<int64_t>();
      row.is_batch = request.number<bool>();
      row.seed = request.number<uint64_t>();
      row.values = request.values();
      apply_to_row(transform, row);
      reply.number(Reply::Row);
      reply.values(row.values);
      continue;
    } catch (const ForeignError& error) {
      reply.truncate(sound_bytes);
      reply.number(Reply::ForeignError);
      reply.string(error.exception()->serialize());
    } catch (const std::exception& error) {
      reply.truncate(sound_bytes);
      reply.number(Reply::Error);
      reply.string(error.what());
    }
    return;
  }
}

}  // namespace

Worker process_worker(int pid, int socket, ForeignLoader load) {
  return [child = std::make_shared<Child>(pid, socket, std::move(load))](
             Channel& input, Channel& output, const Pass& pass) { child->work(input, output, pass); };
}

void serve(int parent, int socket, const Transform& transform, const ForeignLoader& load,
           const std::function<void(uint64_t)>& begin_pass) {
  Socket connection(socket, [parent] { return getppid() == parent; });
  std::optional<uint64_t> present_round;
  WireWriter reply;
  try {
    for (;;) {
      WireReader request(connection.receive(), load);
      const auto round = request.number<uint64_t>();
      if (std::exchange(present_round, round) != round) begin_pass(round);
      reply.truncate(0);
      transform.run_burst([&] { answer(request, transform, reply); });
      connection.send(reply.bytes());
    }
  } catch (const Disconnected&) {
    return;
  }
}

}  // namespace sorus::data

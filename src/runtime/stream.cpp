#include "trivet/stream.h"

#include <array>
#include <condition_variable>
#include <mutex>

#include "threads/work_queue.h"

namespace trivet {
namespace {

struct Parcel {
  uint64_t frame = 0;
  NamedTensors tensors;
};

// Hands parcels from one thread to another. Of its three, one is being written, one may be waiting
// and one is being read, and they only ever change places.
class Mailbox {
 public:
  explicit Mailbox(bool replaces) : replaces_(replaces) {}

  Parcel& writing() { return writing_; }

  // Posts what was written. False if the mailbox is closed.
  bool post() {
    std::unique_lock lock(mutex_);
    if (!std::exchange(stocked_, true)) {
      waiting_ = reading_ = writing_;
      for (Parcel* parcel : {&waiting_, &reading_}) {
        for (NamedTensor& named : parcel->tensors) {
          named.tensor = named.tensor.clone();
        }
      }
    }
    changed_.wait(lock, [this] { return closed_ || replaces_ || !full_; });
    if (closed_) {
      return false;
    }
    dropped_ += std::exchange(full_, true) ? 1 : 0;
    std::swap(writing_, waiting_);
    changed_.notify_one();
    return true;
  }

  // Null once the mailbox is closed and empty.
  const Parcel* take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closed_ || full_; });
    if (!std::exchange(full_, false)) {
      return nullptr;
    }
    std::swap(waiting_, reading_);
    changed_.notify_one();
    return &reading_;
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

  uint64_t dropped() const { return dropped_; }

 private:
  bool replaces_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Parcel writing_;
  Parcel waiting_;
  Parcel reading_;
  bool stocked_ = false;  // whether all three have memory
  bool full_ = false;
  bool closed_ = false;
  uint64_t dropped_ = 0;
};

// Each of its three stages closes its mailboxes as it ends, which ends its neighbours in turn.
class Pipeline {
 public:
  explicit Pipeline(bool latest_only) : inputs_(latest_only), outputs_(false) {}

  void fetch(const StreamSource& source) {
    guarded(errors_[0], [&] {
      for (uint64_t frame = 0; !ended_ && source(inputs_.writing().tensors); ++frame) {
        inputs_.writing().frame = frame;
        if (!inputs_.post()) {
          return;
        }
      }
    });
    inputs_.close();
  }

  void compute(Executor& executor, const RunOptions& options) {
    for (const Parcel* parcel = inputs_.take(); parcel != nullptr && !ended_;
         parcel = inputs_.take()) {
      outputs_.writing().frame = parcel->frame;
      executor.run(parcel->tensors, outputs_.writing().tensors, options);
      outputs_.post();
    }
  }

  void deliver(const StreamSink& sink) {
    guarded(errors_[2], [&] {
      while (const Parcel* parcel = outputs_.take()) {
        ++delivered_;
        if (!sink(parcel->frame, parcel->tensors)) {
          return;
        }
      }
    });
    end();
  }

  StreamStatistics run(Executor& executor, const StreamSource& source, const StreamSink& sink,
                       const RunOptions& options) {
    {
      std::jthread fetching;
      std::jthread delivering;
      guarded(errors_[1], [&] {
        delivering = start_thread([&] { deliver(sink); });
        fetching = start_thread([&] { fetch(source); });
        compute(executor, options);
      });
      end();
    }
    for (const std::exception_ptr& error : errors_) {
      if (error) {
        std::rethrow_exception(error);
      }
    }
    return {delivered_, inputs_.dropped()};
  }

 private:
  template <class Work>
  static void guarded(std::exception_ptr& error, const Work& work) {
    try {
      work();
    } catch (...) {
      error = std::current_exception();
    }
  }

  // Nothing more will be computed.
  void end() {
    ended_ = true;
    inputs_.close();
    outputs_.close();
  }

  Mailbox inputs_;
  Mailbox outputs_;
  std::atomic<bool> ended_ = false;
  uint64_t delivered_ = 0;
  std::array<std::exception_ptr, 3> errors_;  // for each stage
};

}  // namespace

StreamStatistics stream(Executor& executor, const StreamSource& source, const StreamSink& sink,
                        const StreamOptions& options) {
  return Pipeline(options.latest_only).run(executor, source, sink, options.run);
}

}  // namespace trivet

// Keeps what several threads report, so that an Observer hears it on one, and in the stage's order.
#pragma once

#include <mutex>
#include <vector>

#include "trivet/observer.h"

namespace trivet {

class DeferredObserver final : public Observer {
 public:
  void on_command(const ObservedCommand& command) override;

  void clear() { records_.clear(); }

  // Once the reports have stopped.
  void pass_on(Observer& observer);

 private:
  struct Record {
    ObservedCommand command;
    ObservedNode node;
    std::vector<ObservedTask> tasks;
  };

  std::mutex mutex_;
  std::vector<Record> records_;
};

}  // namespace trivet

#include "runtime/deferred_observer.h"

#include <map>

namespace trivet {

void DeferredObserver::on_command(const ObservedCommand& command) {
  const std::scoped_lock lock(mutex_);
  records_.push_back({command, *command.node, {command.tasks.begin(), command.tasks.end()}});
}

// A node's identity is its place in the list of instructions.
void DeferredObserver::pass_on(Observer& observer) {
  std::multimap<const void*, Record*> ordered;
  for (Record& record : records_) {
    ordered.emplace(record.node.identity, &record);
  }
  for (const auto& [identity, record] : ordered) {
    record->command.node = &record->node;
    record->command.tasks = record->tasks;
    observer.on_command(record->command);
  }
}

}  // namespace trivet

// For a Platform whose system may read or write less than it is asked to.
#pragma once

namespace trivet::device {

// Calls `move` on what is left, until nothing is or the stream has ended. It gives the bytes that
// it moved, or else a status, of which `was_interrupted` says whether to try again.
template <class Bytes, class Move, class WasInterrupted>
bool move_all(Bytes bytes, const Move& move, const WasInterrupted& was_interrupted) {
  while (!bytes.empty()) {
    const auto count = move(bytes);
    if (count > 0) {
      bytes = bytes.subspan(count);
    } else if (!was_interrupted(count)) {
      return false;
    }
  }
  return true;
}

}  // namespace trivet::device

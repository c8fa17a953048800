#pragma once

// Finds out by trying whether the system has more threads and memory to give. See also `has_room_for`.

namespace opyard::detail {

/// Whether OpenMP could create that many threads, and leave room for the rest of the program.
bool has_room_for_threads(int count) noexcept;

}  // namespace opyard::detail

#pragma once

#include <vector>

#include <opyard/check_op.h>

namespace opyard::workbench {

bool is_disturbed(const CallTiming& timing);

/// The winners of the calls that nothing disturbed, for a file of choices. A call with several sizes is timed
/// only along a few lines, so most shapes are far from any that was timed. Where one number decides the
/// winner on all those lines, such as the elements of a tensor or one of its sizes, the choices give only
/// that number, and so hold everywhere.
std::vector<KernelChoice> choices_from(const std::vector<CallTiming>& timings);

}  // namespace opyard::workbench

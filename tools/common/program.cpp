#include "tools/common/program.h"

#include <csignal>
#include <new>

#include <opyard/detail/format.h>

#include "tools/common/output.h"

namespace opyard::tools {

int run_program(std::string_view name, const std::function<int()>& body) {
  // A write to a closed pipe then fails like any other, and the stack unwinds.
  std::signal(SIGPIPE, SIG_IGN);
  int status = exit_done;
  try {
    status = body();
    flush_output();
    return status;
  } catch (const OutputClosed&) {
    return status;
  } catch (const UsageError& error) {
    report(name, fmt::format("{}\nTry '{} --help'.", error.what(), name));
    return exit_wrong_usage;
  } catch (const std::bad_alloc&) {
    report(name, "out of memory");
  } catch (const std::exception& error) {
    report(name, error.what());
  }
  return exit_refused;
}

}  // namespace opyard::tools

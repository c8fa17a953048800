#pragma once

#include <exception>
#include <string>
#include <string_view>

#include <opyard/detail/terminal_safe.h>

namespace opyard::tools {

/// The reader of standard output has gone, as `head` does. It is no Error, so that a loop which reports
/// errors and goes on lets it through.
class OutputClosed : public std::exception {};

/// Writes to standard output, through a buffer. Throws OutputClosed, or std::system_error if the write fails.
void write_output(std::string_view text);
/// Throws as `write_output` does.
void flush_output();

/// Writes "PROGRAM: message" to standard error, with each line made safe for a terminal.
void report(std::string_view program, std::string_view message);

/// Whether standard output is a terminal that wants colour: NO_COLOR is unset or empty, and TERM is not
/// "dumb".
bool output_takes_color();

using detail::terminal_safe;

}  // namespace opyard::tools

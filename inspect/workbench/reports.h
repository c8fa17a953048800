#pragma once

// A report as text, as JSON and as a page.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/check_op.h>

namespace opyard::workbench {

std::string text_report(const CheckReport& report, bool color);
std::string json_report(const CheckReport& report);
std::string html_report(const CheckReport& report);

// What they share, in text_report.cpp.

std::string_view verdict_name(KernelCheck::Verdict verdict);
/// "CPU kernel fast"
std::string kernel_text(const std::string& key, const std::string& id);
/// Without the timings.
std::string findings_text(const CheckReport& report, bool color);
/// "1.25 µs"
std::string duration_text(double nanoseconds);
/// "[4, 8], [8]"
std::string shapes_text(const KernelChoice& call);
/// "1.25 µs ±3%"
std::string time_text(const CallTiming::Time& time);
/// "fast, 2.1x", against the reference, or with none against the next best.
std::string winner_text(const CallTiming& timing);

/// The timings of one series.
struct SeriesTable {
  std::string title;
  std::span<const CallTiming> timings;
  std::vector<const CallTiming::Time*> kernels;  ///< One time of each, for its name.
};
std::vector<SeriesTable> tables_of(const CheckReport& report);

}  // namespace opyard::workbench

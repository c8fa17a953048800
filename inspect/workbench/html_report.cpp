// One page with no script. Each series of timings has a plot of time against size, both on a log scale.

#include <algorithm>
#include <cmath>

#include <opyard/detail/terminal_safe.h>

#include "inspect/html_text.h"
#include "inspect/workbench/reports.h"
#include "inspect/workbench/sort_by.h"

namespace opyard::workbench {
namespace {

constexpr std::string_view page_head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>check_op</title>
<style>
:root { color-scheme: light dark; font: 15px system-ui, sans-serif; }
body { margin: 1.5rem; }
pre { overflow-x: auto; }
section { display: flex; flex-wrap: wrap; gap: 1.5rem; align-items: flex-start; }
h2 { font-size: 1.1rem; margin-top: 2rem; }
svg { width: 560px; max-width: 100%; font-size: 12px; fill: currentColor; }
.grid { stroke: #8884; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.15rem 0.7rem; text-align: right; white-space: nowrap; border-bottom: 1px solid #8884; }
th:first-child, td:first-child, th:last-child, td:last-child { text-align: left; }
</style>
<h1>check_op</h1>
)";

/// People who see few colours tell these apart too.
constexpr std::string_view palette[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};

std::string_view colour_of(std::size_t kernel) { return palette[kernel % std::size(palette)]; }

std::string escaped(std::string_view text) { return inspect::html_text(detail::terminal_safe(text)); }

double most_elements(const CallTiming& timing) {
  double largest = 1;
  for (const KernelChoice::Operand& tensor : timing.choice.tensors) {
    double count = 1;
    for (const std::int64_t size : tensor.shape) count *= static_cast<double>(size);
    largest = std::max(largest, count);
  }
  return largest;
}

/// From powers of ten to pixels.
struct Axis {
  double from;
  double to;
  int low = 99;
  int high = -99;

  void include(double number) {
    low = std::min(low, static_cast<int>(std::floor(std::log10(number))));
    high = std::max({high, low + 1, static_cast<int>(std::ceil(std::log10(number)))});
  }
  double at(double number) const { return from + (to - from) * (std::log10(number) - low) / (high - low); }
};

std::string plot_of(const SeriesTable& table) {
  Axis x{64, 545};
  Axis y{300, 12};
  for (const CallTiming& timing : table.timings) {
    x.include(most_elements(timing));
    for (const CallTiming::Time& time : timing.times) {
      y.include(time.low);
      y.include(time.high);
    }
  }
  std::string svg = R"(<svg viewBox="0 0 560 345" role="img"><title>Time of a call by size</title>)"
                    "\n";
  for (int power = y.low; power <= y.high; ++power) {
    svg += fmt::format(
        R"(<path class="grid" d="M{0} {2:.1f}H{1}"/><text x="58" y="{2:.1f}" dy="4" text-anchor="end">{3}</text>)"
        "\n",
        x.from, x.to, y.at(std::pow(10, power)), duration_text(std::pow(10, power)));
  }
  for (int power = x.low; power <= x.high; ++power) {
    svg += fmt::format(
        R"(<path class="grid" d="M{2:.1f} {0}V{1}"/><text x="{2:.1f}" y="318" text-anchor="middle">10<tspan dy="-5" font-size="9">{3}</tspan></text>)"
        "\n",
        y.from, y.to, x.at(std::pow(10, power)), power);
  }
  svg += R"(<text x="304" y="338" text-anchor="middle">elements in the largest tensor</text>)"
         "\n";
  for (std::size_t i = 0; i < table.kernels.size(); ++i) {
    std::vector<std::pair<double, const CallTiming::Time*>> points;
    for (const CallTiming& timing : table.timings) {
      const auto time = std::ranges::find(timing.times, table.kernels[i]->kernel, &CallTiming::Time::kernel);
      if (time != timing.times.end()) points.emplace_back(x.at(most_elements(timing)), &*time);
    }
    sort_by(points, [](const auto& point) { return point.first; });
    std::string line;
    std::string marks;
    for (const auto& [left, time] : points) {
      line += fmt::format("{:.1f},{:.1f} ", left, y.at(time->median));
      marks += fmt::format(
          R"(<path d="M{0:.1f} {1:.1f}V{2:.1f}"/><circle cx="{0:.1f}" cy="{3:.1f}" r="2"><title>{4}</title></circle>)",
          left, y.at(time->low), y.at(time->high), y.at(time->median), time_text(*time));
    }
    svg += fmt::format(
        R"(<g fill="{0}" stroke="{0}"><polyline fill="none" stroke-width="2" stroke-dasharray="{1}" points="{2}"/>{3})"
        R"(<text x="74" y="{4}" stroke="none">{5}</text></g>)"
        "\n",
        colour_of(i), table.kernels[i]->is_reference ? "5 3" : "none", line, marks, 28 + 16 * i,
        escaped(table.kernels[i]->kernel));
  }
  return svg + "</svg>\n";
}

std::string table_of(const SeriesTable& table) {
  std::string html = "<table>\n<tr><th>shapes";
  for (const CallTiming::Time* const kernel : table.kernels)
    html += "<th>" + escaped(kernel->kernel) + (kernel->is_reference ? " (reference)" : "");
  html += "<th>fastest\n";
  for (const CallTiming& timing : table.timings) {
    if (timing.is_refinement) continue;
    html += "<tr><td>" + shapes_text(timing.choice);
    for (const CallTiming::Time* const kernel : table.kernels) {
      const auto time = std::ranges::find(timing.times, kernel->kernel, &CallTiming::Time::kernel);
      html += "<td>" + (time == timing.times.end() ? "-" : time_text(*time));
    }
    html += "<td>" + escaped(winner_text(timing)) + "\n";
  }
  return html + "</table>\n";
}

}  // namespace

std::string html_report(const CheckReport& report) {
  std::string html =
      std::string(page_head) + "<pre>\n" + inspect::html_text(findings_text(report, false)) + "</pre>\n";
  for (const SeriesTable& table : tables_of(report))
    html += "<h2>" + escaped(table.title) + "</h2>\n<section>\n" + plot_of(table) + table_of(table) +
            "</section>\n";
  return html + "</html>\n";
}

}  // namespace opyard::workbench

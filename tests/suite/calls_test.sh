#!/usr/bin/env bash
# Usage: calls_test.sh REFERENCE COMMAND...
# Fails if, while COMMAND runs, a kernel dispatches to an operator that its `calls` in schemas/ leaves out. A selective
# build would drop that operator. REFERENCE is the generated reference.md, which lists the calls.
set -euo pipefail
reference=$1
shift

OPYARD_TRACE=1 "$@" 2>&1 | awk -v reference="$reference" '
  BEGIN {
    while ((getline < reference) > 0) {
      if ($1 == "###") declared[op = $2] = 1
      if ($2 != "Calls:") continue
      gsub(/[`,]/, "")
      for (i = 3; i <= NF; ++i) listed[op, $i] = 1
    }
  }
  !/^opyard\[[0-9]+\] +aten::/ { print; next }
  {
    ++traced
    # A call is indented two spaces more than its caller. A fallback calls its own operator again.
    indent = index($0, "aten::")
    callee = running[indent] = substr($2, 7)
    caller = running[indent - 2]
    if (!(caller in declared) || caller == callee || seen[caller, callee]++) next
    if ((caller, callee) in listed) next
    print caller " calls " callee ", which its `calls` leaves out"
    ++faults
  }
  END {
    if (traced == 0) print "nothing was traced"
    exit faults > 0 || traced == 0
  }'

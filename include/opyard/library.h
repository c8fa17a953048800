#pragma once

// What most plugins and their hosts need. <opyard/opyard.h> adds the built-in operators.

// IWYU pragma: begin_exports
#include <opyard/base/error.h>
#include <opyard/plugin/plugin.h>
#include <opyard/registry/blocks.h>
#include <opyard/registry/lookup.h>
#include <opyard/registry/registration.h>
#include <opyard/schema/schema.h>
#include <opyard/tensor/memory.h>
#include <opyard/value/leaves.h>
// IWYU pragma: end_exports

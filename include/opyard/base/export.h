#pragma once

/// Marks what opyard's shared libraries export. Everything else is hidden.
#define OPYARD_API __attribute__((visibility("default")))

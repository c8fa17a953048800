#pragma once

#include <string_view>

/// A snapshot that uses every field and every rule, exactly as `write_snapshot` writes it.
extern const std::string_view sample_snapshot;

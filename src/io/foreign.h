#pragma once

#include <optional>
#include <string_view>

#include "io/bytes.h"

namespace sorus::io {

/// Names the kind of file that is often mistaken for a model, if the first bytes show one: "a zip archive".
std::optional<std::string_view> recognise_foreign(const ByteSource& file);

}  // namespace sorus::io

#pragma once

#include <cstdint>
#include <string_view>

namespace sorus::io {

/// The CRC-32 of zip and PNG. To continue one, pass the result for the earlier bytes as `so_far`.
uint32_t crc32(std::string_view bytes, uint32_t so_far = 0);
/// Castagnoli's CRC-32.
uint32_t crc32c(std::string_view bytes);
/// `crc32c` as TFRecord files and event files store it.
uint32_t masked_crc32c(std::string_view bytes);

}  // namespace sorus::io

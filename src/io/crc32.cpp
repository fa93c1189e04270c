#include "io/crc32.h"

#include <array>
#include <bit>
#include <cstring>

namespace sorus::io {
namespace {

/// Table i holds the effect of a byte that i more bytes follow, so that a step takes eight bytes at once.
template <uint32_t Polynomial>
constexpr auto kTables = [] {
  std::array<std::array<uint32_t, 256>, 8> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1U) != 0 ? Polynomial : 0U);
      table[byte] = crc;
    }
  }
  return tables;
}();

template <uint32_t Polynomial>
uint32_t checksum(std::string_view bytes, uint32_t so_far) {
  uint32_t crc = ~so_far;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    uint64_t word = 0;
    std::memcpy(&word, bytes.data(), 8);
    word ^= crc;
    crc = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) crc ^= kTables<Polynomial>[7 - i][(word >> (8 * i)) & 0xffU];
  }
  for (const char byte : bytes) crc = (crc >> 8) ^ kTables<Polynomial>[0][(crc ^ static_cast<uint8_t>(byte)) & 0xffU];
  return ~crc;
}

}  // namespace

uint32_t crc32(std::string_view bytes, uint32_t so_far) { return checksum<0xedb88320U>(bytes, so_far); }
uint32_t crc32c(std::string_view bytes) { return checksum<0x82f63b78U>(bytes, 0); }
uint32_t masked_crc32c(std::string_view bytes) { return std::rotr(crc32c(bytes), 15) + 0xa282ead8U; }

}  // namespace sorus::io

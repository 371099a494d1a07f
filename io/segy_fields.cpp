#include "io/segy_fields.hpp"

namespace undula::io {
namespace {

struct SampleFormat {
  uint64_t code;
  Encoding::Kind kind;
  int bytes;
};

constexpr SampleFormat sample_formats[] = {
    {1, Encoding::ibm, 4},
    {2, Encoding::signed_integer, 4},
    {3, Encoding::signed_integer, 2},
    {5, Encoding::ieee, 4},
    {6, Encoding::ieee, 8},
    {7, Encoding::signed_integer, 3},
    {8, Encoding::signed_integer, 1},
    {9, Encoding::signed_integer, 8},
    {10, Encoding::unsigned_integer, 4},
    {11, Encoding::unsigned_integer, 2},
    {12, Encoding::unsigned_integer, 8},
    {15, Encoding::unsigned_integer, 3},
    {16, Encoding::unsigned_integer, 1},
};

}  // namespace

std::optional<Encoding> encoding_of_code(uint64_t code, bool big_endian) {
  for (const SampleFormat& format : sample_formats) {
    if (format.code == code) return Encoding{format.kind, format.bytes, big_endian};
  }
  return {};
}

uint64_t code_of(Encoding encoding) {
  for (const SampleFormat& format : sample_formats) {
    if (format.kind == encoding.kind && format.bytes == encoding.bytes) return format.code;
  }
  return 0;
}

}  // namespace undula::io

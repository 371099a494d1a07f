// The one table of codecs. Each is a combination of a few parts.
#pragma once

#include <span>
#include <string_view>

#include "core/settings.hpp"

namespace undula {

struct CodecRow {
  Codec codec;
  std::string_view name;
  std::string_view transform, quantizer, significance, values;
  int least_rank, most_rank;  // axes that a block may span
  bool on_gpu;                // every codec runs on both CPU backends
  bool meets_targets;         // takes `snr` and `max_error`
};

std::span<const CodecRow> codec_table();
// Null for a number that is no codec.
const CodecRow* find_codec(Codec codec);

}  // namespace undula

// Callbacks that let a caller stream an array larger than memory. Both run on the calling thread, one call at
// a time, and may throw to stop the work.
#pragma once

#include <functional>
#include <span>

#include "core/portable.hpp"

namespace undula {

// Takes the records in rising order without gaps, and last the preamble, at offset 0. An encoder that gives
// up the lapped transform, or the filling of gaps, starts over, so what lies past the length that it returns
// is not part of the stream.
using Sink = std::function<void(uint64_t offset, std::span<const std::byte> bytes)>;

// `energy` runs once, for `scale`, `snr` and `ratio`. `search` runs several times, for the last two and for
// the choice of transform.
enum class Pass : uint8_t { energy, search, encode, decode };

// This pass is done with the blocks before `done`, of `blocks`. Called at least every 1,024 blocks.
using Progress = std::function<void(Pass pass, uint32_t done, uint32_t blocks)>;

}  // namespace undula

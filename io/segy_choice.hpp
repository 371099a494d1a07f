// Chooses the layout of a file of traces from those that its headers suggest.
#pragma once

#include "io/segy_walk.hpp"

namespace undula::io {

// The candidates come in the order in which the standard would trust them, which settles a tie between
// layouts of one trace length. A tie between two lengths is refused, unless `given_samples` is one of them.
SegyLayout choose_layout(const MappedBytes& file, StatedEnd stated, const std::vector<SegyLayout>& candidates,
                         std::optional<uint64_t> given_samples, Notes& notes);

}  // namespace undula::io

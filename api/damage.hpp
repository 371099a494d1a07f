// Where a damaged stream is damaged, in the coordinates of its array, and how to decode the rest.
#pragma once

#include <string>
#include <vector>

#include "core/header.hpp"
#include "core/progress.hpp"

namespace undula::api {

// The blocks whose records fail their checksums or lie past the end of the stream, in rising order. The
// header comes from `read_preamble`, with any length as the available one.
std::vector<uint32_t> damaged_blocks(const Header& header, Bytes stream, const Progress& progress = {});

// Boxes that hold the samples which depend on these blocks. Under the lapped transform they may overlap.
std::vector<Window> samples_of_blocks(const Header& header, const std::vector<uint32_t>& blocks);

// Writes the stream with these blocks empty.
void write_without(const Header& header, Bytes stream, const std::vector<uint32_t>& blocks, const Sink& sink);

// For a message: the first damaged block that the window needs and its samples, or nothing if there is none.
std::string place_of_damage(const Header& header, Bytes stream, const Window& window);

}  // namespace undula::api

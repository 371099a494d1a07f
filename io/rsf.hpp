// Madagascar's RSF: a text of key=value pairs, of which the last for a key counts, and the samples, either in
// the file that `in` names or after the text and the bytes 12, 12, 4. Axis 1 is the fastest.
#pragma once

#include "io/flat.hpp"

namespace undula::io {

constexpr size_t max_rsf_header_bytes = size_t(16) << 20;

struct RsfHeader {
  FlatLayout layout;
  std::string data_path;  // empty: the samples are in the same file
  std::string_view text;  // points into the file
  bool states_format;     // whether it has data_format
};

RsfHeader parse_rsf(Bytes file);

Array read_rsf(const std::string& path, const Report& report);

// All that precedes the samples in a single file: the original header, if the metadata has it, and a record
// of what has changed.
std::string rsf_header(const Contents& contents);

}  // namespace undula::io

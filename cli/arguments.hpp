// The command line as it was typed. Commands give the words their meaning.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace undula::cli {

using Word = std::optional<std::string>;

struct Arguments {
  void (*command)(const Arguments&) = nullptr;  // null once help or the version has been printed
  std::string input, output, other;
  Word scale, step, snr, max_error, ratio;
  Word codec, transform, block;
  bool local_rms = false;
  Word shape, dtype, window;
  Word sample_format, inline_byte, crossline_byte, inlines, crosslines;
  Word missing;
  bool grid = false, salvage = false;
  Word backend, threads;
  bool json = false;
  std::vector<std::string> configs, assignments, folders;
  Word out, formats, width;
};

// Throws Fault::argument.
Arguments parse_arguments(int count, const char* const* words);

}  // namespace undula::cli

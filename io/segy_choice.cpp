#include "io/segy_choice.hpp"

#include <algorithm>

#include "io/refusal.hpp"

namespace undula::io {
namespace {

std::string traces_text(const SegyLayout& layout) {
  return std::to_string(layout.traces) + " traces of " + std::to_string(layout.samples) + " samples";
}

[[noreturn]] void refuse_size(const SegyLayout& layout, uint64_t file_bytes) {
  const uint64_t trace_bytes = layout.format.most_header_bytes() + layout.sample_bytes();
  refuse("its " + std::to_string(file_bytes) + " bytes are not " + std::to_string(layout.first_trace) +
         " of headers and whole traces of " + std::to_string(trace_bytes) + " (" +
         std::to_string(layout.samples) +
         " samples): the file is cut short, its traces differ in length, or no header has their length, "
         "which --shape can give");
}

// Of the walks, which come best first, those that may be right and are as good as each other.
std::vector<Walk> finalists(std::vector<Walk> walks, uint64_t file_bytes) {
  const bool headers_were_found = walks.front().score() > neutral_score;
  const auto is_exact = [&](const Walk& walk) { return walk.layout.end == file_bytes; };
  // Trace headers may hold anything, so a walk can be right without good steps, if it has other support.
  const auto is_credible = [&](const Walk& walk) {
    if (walk.score() == neutral_score) return is_exact(walk) || !headers_were_found;
    return walk.score() > neutral_score || (is_exact(walk) && !headers_were_found);
  };
  std::erase_if(walks, [&](const Walk& walk) { return !walk.fits || !is_credible(walk); });
  // Between walks of mostly bad steps the scores mean nothing.
  if (walks.empty() || walks.front().score() < neutral_score) return walks;
  const Walk best = walks.front();
  std::erase_if(walks, [&](const Walk& walk) {
    return walk.score() < best.score() || is_exact(walk) != is_exact(best);
  });
  return walks;
}

void add_notes(const Walk& walk, StatedEnd stated, uint64_t file_bytes, Notes& notes) {
  const SegyLayout& layout = walk.layout;
  if (walk.score() < neutral_score) {
    notes.push_back("it is read as " + traces_text(layout) +
                    ", but its trace headers are too unlike each other to confirm that");
  }
  if (layout.end != file_bytes && stated.trailers == 0) {
    notes.push_back("the " + std::to_string(file_bytes - layout.end) + " bytes after its " +
                    traces_text(layout) + " are taken for padding, and kept");
  }
  if (stated.traces > layout.traces) {
    notes.push_back("its binary header counts " + std::to_string(stated.traces) + " traces, but it has " +
                    std::to_string(layout.traces));
  }
}

}  // namespace

SegyLayout choose_layout(const MappedBytes& file, StatedEnd stated, const std::vector<SegyLayout>& candidates,
                         std::optional<uint64_t> given_samples, Notes& notes) {
  if (candidates.empty()) refuse("its headers give no number of samples per trace; --shape can give it");
  const uint64_t file_bytes = file.bytes.size();
  const Walker walker(file, stated);
  std::vector<Walk> walks;
  walks.reserve(candidates.size());
  for (const SegyLayout& candidate : candidates) walks.push_back(walker.walk(candidate));
  std::ranges::stable_sort(walks, std::greater(), [&](const Walk& walk) {
    return std::pair(walk.score(), walk.layout.end == file_bytes);
  });

  std::vector<Walk> best = finalists(walks, file_bytes);
  if (best.empty()) {
    for (const Walk& walk : walks) walker.refuse_several_lengths(walk.layout);
    refuse_size(walks.front().score() > neutral_score ? walks.front().layout : candidates.front(),
                file_bytes);
  }
  const auto has_other_length = [&](const Walk& walk) { return walk.layout.samples != given_samples; };
  if (!std::ranges::all_of(best, has_other_length)) std::erase_if(best, has_other_length);
  const SegyLayout layout = best.front().layout;
  for (const Walk& rival : best) {
    if (rival.layout.samples == layout.samples || layout.traces == 0) continue;
    refuse("its headers leave in doubt whether it has " + traces_text(layout) + " or " +
           traces_text(rival.layout) + "; --shape can say which");
  }
  add_notes(best.front(), stated, file_bytes, notes);
  return layout;
}

}  // namespace undula::io

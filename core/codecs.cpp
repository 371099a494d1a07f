#include "core/codecs.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "core/published/format.hpp"

namespace undula {
namespace {

// The parts of a published coder under the published transform.
constexpr PublishedParts wavelet_with(SignificancePart significance, ValuePart values,
                                      bool byte_rans = false) {
  return {Basis::padded_wavelet, significance, values, byte_rans};
}

constexpr CodecRow table[] = {
    {.codec = Codec::zline,
     .name = "zline",
     .family = Family::published,
     .parts = wavelet_with(SignificancePart::line_runs, ValuePart::tokens),
     .least_rank = 2},
    {.codec = Codec::segrle,
     .name = "segrle",
     .family = Family::published,
     .parts = wavelet_with(SignificancePart::segment_runs, ValuePart::tokens)},
    {.codec = Codec::bitmap,
     .name = "bitmap",
     .family = Family::published,
     .parts = wavelet_with(SignificancePart::flat_masks, ValuePart::block_width)},
    {.codec = Codec::bitmap_line,
     .name = "bitmap-line",
     .family = Family::published,
     .parts = wavelet_with(SignificancePart::flat_masks, ValuePart::line_widths)},
    {.codec = Codec::twolevel,
     .name = "twolevel",
     .family = Family::published,
     .parts = wavelet_with(SignificancePart::occupied_masks, ValuePart::occupied_line_widths)},
    {.codec = Codec::octree_line,
     .name = "octree-line",
     .family = Family::published,
     .parts = wavelet_with(SignificancePart::octree, ValuePart::occupied_line_widths)},
    {.codec = Codec::octree,
     .name = "octree",
     .family = Family::published,
     .parts = wavelet_with(SignificancePart::octree, ValuePart::pfor)},
    {.codec = Codec::quadtree,
     .name = "quadtree",
     .family = Family::published,
     .parts = wavelet_with(SignificancePart::quadtree, ValuePart::pfor),
     .least_rank = 2,
     .most_rank = 2},
    {.codec = Codec::octree_ans,
     .name = "octree-ans",
     .family = Family::published,
     .parts = wavelet_with(SignificancePart::octree, ValuePart::pfor, /*byte_rans=*/true)},
    {.codec = Codec::ans, .name = "ans", .family = Family::ans, .least_rank = 1},
    {.codec = Codec::cvx, .name = "cvx", .family = Family::cvx, .least_rank = 1, .on_gpu = false},
};

// ---- What a published row must satisfy

template <class Rule>
constexpr bool holds_for_published_rows(Rule rule) {
  return std::ranges::all_of(
      table, [&](const CodecRow& row) { return row.family != Family::published || rule(row); });
}

constexpr bool parts_go_together(const CodecRow& row) {
  const SignificancePart significance = row.parts.significance;
  const bool has_runs =
      significance == SignificancePart::line_runs || significance == SignificancePart::segment_runs;
  return has_runs == (row.parts.values == ValuePart::tokens) &&
         (!row.parts.byte_rans || significance == SignificancePart::octree);
}
static_assert(holds_for_published_rows(parts_go_together),
              "tokens go with the run-length parts and with no other, and byte rANS needs an octree");

constexpr bool parts_take_its_ranks(const CodecRow& row) {
  const SignificancePart significance = row.parts.significance;
  const bool needs_cube =
      significance == SignificancePart::octree || significance == SignificancePart::segment_runs;
  return row.least_rank >= (needs_cube ? 3 : 2) &&
         row.most_rank <= (significance == SignificancePart::quadtree ? 2 : 3);
}
static_assert(holds_for_published_rows(parts_take_its_ranks),
              "a published codec has rank 2 or 3; octrees and segments need 3, and quadtrees need 2");

constexpr bool bodies_fit(const CodecRow& row) {
  return published::max_body_words(row.parts, row.least_rank) <= max_coded_words &&
         published::max_body_words(row.parts, row.most_rank) <= max_coded_words;
}
static_assert(holds_for_published_rows(bodies_fit), "a codec's longest body must fit `max_coded_words`");

}  // namespace

std::span<const CodecRow> codec_table() { return table; }

const CodecRow* find_codec(Codec codec) {
  for (const CodecRow& row : table) {
    if (row.codec == codec) return &row;
  }
  return nullptr;
}

const CodecRow& row_of(Codec codec) {
  const CodecRow* row = find_codec(codec);
  if (row == nullptr) throw Failure(Fault::argument, "unknown codec number " + std::to_string(int(codec)));
  return *row;
}

}  // namespace undula

#include "core/codecs.hpp"

namespace undula {
namespace {

// clang-format off
constexpr CodecRow table[] = {
  // codec             name           transform     quantizer    significance            values        ranks  GPU    targets
  {Codec::zline,       "zline",       "9/7",        "truncate",  "zero runs per line",   "tokens",      2, 3, true,  false},
  {Codec::segrle,      "segrle",      "9/7",        "truncate",  "zero runs in segments", "tokens",     3, 3, true,  false},
  {Codec::bitmap,      "bitmap",      "9/7",        "truncate",  "line masks",           "block width", 3, 3, true,  false},
  {Codec::bitmap_line, "bitmap-line", "9/7",        "truncate",  "line masks",           "line widths", 3, 3, true,  false},
  {Codec::twolevel,    "twolevel",    "9/7",        "truncate",  "occupied line masks",  "line widths", 3, 3, true,  false},
  {Codec::octree_line, "octree-line", "9/7",        "truncate",  "octree",               "line widths", 3, 3, true,  false},
  {Codec::octree,      "octree",      "9/7",        "truncate",  "octree",               "PFOR",        3, 3, true,  false},
  {Codec::quadtree,    "quadtree",    "9/7",        "truncate",  "quadtree",             "PFOR",        2, 2, true,  false},
  {Codec::octree_ans,  "octree-ans",  "9/7",        "truncate",  "octree, rANS",         "PFOR, rANS",  3, 3, true,  false},
  {Codec::ans,         "ans",         "DCT or 9/7", "dead zone", "rANS",                 "rANS",        1, 3, true,  true},
  {Codec::cvx,         "cvx",         "9/7",        "truncate",  "zero runs per block",  "tokens",      1, 3, false, false},
};
// clang-format on

}  // namespace

std::span<const CodecRow> codec_table() { return table; }

const CodecRow* find_codec(Codec codec) {
  for (const CodecRow& row : table) {
    if (row.codec == codec) return &row;
  }
  return nullptr;
}

}  // namespace undula

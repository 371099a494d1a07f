#include "io/segy_layout.hpp"

#include <algorithm>

#include "io/byte_order.hpp"
#include "io/refusal.hpp"
#include "io/segy_choice.hpp"
#include "io/text.hpp"

namespace undula::io {
namespace {

constexpr uint64_t until_end_text = 0xFFFF;

// The values that a field of the layout may have, the likeliest first.
using Choices = std::vector<uint64_t>;

void offer(Choices& choices, uint64_t value) {
  if (std::ranges::count(choices, value) == 0) choices.push_back(value);
}

// The standard ignores case and spaces in the name of a stanza. The text is in ASCII or EBCDIC.
bool is_last_text(std::string_view text) {
  constexpr std::string_view ebcdic = "\x85\x95\x84\xA3\xA7\xC5\xD5\xC4\xE3\xE7\x5D\x40";
  constexpr std::string_view ascii = "endtxendtx) ";
  std::string plain = lower_case(text);
  for (char& letter : plain) {
    if (const size_t known = ebcdic.find(letter); known != std::string_view::npos) letter = ascii[known];
  }
  std::erase(plain, ' ');
  return plain.find("endtext))") != std::string::npos;
}

uint64_t extended_texts(Bytes file, bool big_endian) {
  const uint64_t stated = extended_texts_field.in(file.data(), big_endian);
  if (stated != until_end_text) return stated <= max_extended_texts ? stated : 0;
  const size_t most = min((file.size() - segy_lead_bytes) / segy_text_bytes, max_extended_texts);
  for (size_t i = 0; i < most; ++i) {
    if (is_last_text(text_of(file.subspan(segy_lead_bytes + i * segy_text_bytes, segy_text_bytes))))
      return i + 1;
  }
  return 0;
}

Choices first_trace_choices(Bytes file, bool big_endian) {
  const uint64_t offset = first_trace_field.in(file.data(), big_endian);
  const bool has_offset = offset >= segy_lead_bytes && offset <= max_file_header_bytes;
  Choices choices;
  if (has_offset && is_revision_2(file.data())) offer(choices, offset);
  offer(choices, segy_lead_bytes + extended_texts(file, big_endian) * segy_text_bytes);
  offer(choices, segy_lead_bytes);
  if (has_offset) offer(choices, offset);
  return choices;
}

std::vector<TraceFormat> format_choices(const std::byte* lead, Encoding encoding) {
  const bool is_revision_2_1 = lead[3500] == std::byte(2) && lead[3501] != std::byte(0);
  const HeaderField stated = is_revision_2_1 ? extra_headers_field : long_extra_headers_field;
  Choices counts = {is_revision_2(lead) ? stated.in(lead, encoding.big_endian) : 0};
  offer(counts, 0);
  offer(counts, extra_headers_field.in(lead, encoding.big_endian));
  offer(counts, long_extra_headers_field.in(lead, encoding.big_endian));
  std::vector<TraceFormat> formats;
  for (const uint64_t count : counts) {
    if (count > max_extra_headers) continue;
    formats.push_back({encoding, count, false});
    if (count > 1) formats.push_back({encoding, count, true});
  }
  return formats;
}

Choices length_choices(Bytes file, const SegyLayout& layout) {
  const bool big_endian = layout.format.encoding.big_endian;
  Choices choices;
  if (layout.first_trace > 0) {
    if (is_revision_2(file.data())) offer(choices, long_samples_field.in(file.data(), big_endian));
    offer(choices, samples_field.in(file.data(), big_endian));
    offer(choices, long_samples_field.in(file.data(), big_endian));
    // segyio 1.9 leaves this field big-endian in a little-endian file.
    offer(choices, long_samples_field.in(file.data(), true));
  }
  if (layout.first_trace + layout.format.most_header_bytes() <= file.size()) {
    const std::byte* header = &file[layout.first_trace];
    if (layout.format.extra_headers > 0) offer(choices, extension_samples_field.in(header, big_endian));
    offer(choices, trace_samples_field.in(header, big_endian));
  }
  std::erase(choices, 0);
  return choices;
}

void add_candidates(Bytes file, SegyLayout layout, const SegyOverrides& overrides,
                    std::vector<SegyLayout>& candidates) {
  for (const uint64_t samples : length_choices(file, layout)) {
    layout.samples = samples;
    candidates.push_back(layout);
  }
  if (overrides.samples.value_or(0) == 0) return;
  layout.samples = *overrides.samples;
  candidates.push_back(layout);
}

StatedEnd stated_end(const std::byte* lead, bool big_endian) {
  if (!is_revision_2(lead)) return {};
  return {trace_count_field.in(lead, big_endian), trailers_field.signed_in(lead, big_endian)};
}

// Swapped pairs of bytes read as little-endian, which is right only for samples of two bytes.
void refuse_swapped_pairs(const std::byte* lead, Encoding encoding) {
  const uint64_t mark = byte_order_field.in(lead, true);
  if ((mark != 0x02010403 && mark != 0x03040102) || encoding.bytes == 2) return;
  refuse(
      "its bytes are swapped in pairs, as the byte order at byte 3297 says; `dd conv=swab` swaps them back");
}

// Seismic Unix is in the byte order of the machine that wrote it, and only its contents tell which. A length
// such as 1028 reads the same in both, and then the samples decide.
bool is_big_endian_su(const MappedBytes& file, const Walk& little, const Walk& big) {
  if (little.layout.samples != big.layout.samples || !big.fits) {
    const auto merit = [](const Walk& walk) {
      return std::tuple(walk.score() > neutral_score, walk.fits, walk.score());
    };
    return merit(big) > merit(little);
  }
  ByteOrderVotes votes;
  SegyLayout first_traces = big.layout;
  first_traces.traces =
      min(first_traces.traces,
          divide_up<uint64_t>(slab_bytes / 4, trace_header_bytes + big.layout.sample_bytes()));
  for_each_trace(file, first_traces, [&](uint64_t /*trace*/, Bytes /*headers*/, const std::byte* samples) {
    votes.add({samples, big.layout.sample_bytes()});
  });
  return votes.favour_big_endian();
}

}  // namespace

Encoding segy_encoding(Bytes lead, std::optional<uint64_t> format_code) {
  if (lead.size() < segy_lead_bytes) {
    refuse("SEG-Y starts with 3600 bytes of headers, but there are only " + std::to_string(lead.size()));
  }
  const uint64_t big = format_field.in(lead.data(), true);
  const uint64_t stated = min(big, format_field.in(lead.data(), false));
  if (const auto encoding = encoding_of_code(format_code.value_or(stated), stated == big)) return *encoding;
  refuse("the SEG-Y sample format code is " + std::to_string(stated) +
         ", not 1 to 3, 5 to 12, 15 or 16; if it is wrong, --sample-format can give the true one");
}

SegyLayout parse_segy(const MappedBytes& file, const SegyOverrides& overrides, Notes& notes) {
  const Encoding encoding = segy_encoding(file.bytes, overrides.format_code);
  const std::byte* lead = file.bytes.data();
  refuse_swapped_pairs(lead, encoding);
  std::vector<SegyLayout> candidates;
  for (const uint64_t first_trace : first_trace_choices(file.bytes, encoding.big_endian)) {
    for (const TraceFormat& format : format_choices(lead, encoding)) {
      add_candidates(file.bytes, {format, first_trace}, overrides, candidates);
    }
  }
  return choose_layout(file, stated_end(lead, encoding.big_endian), candidates, overrides.samples, notes);
}

SegyLayout parse_su(const MappedBytes& file, const SegyOverrides& overrides, Notes& notes) {
  if (file.bytes.size() < trace_header_bytes) {
    refuse("Seismic Unix starts with a trace header of 240 bytes, but there are only " +
           std::to_string(file.bytes.size()));
  }
  const auto candidates_in = [&](bool big_endian) {
    std::vector<SegyLayout> candidates;
    const Encoding encoding =
        encoding_of_code(overrides.format_code.value_or(5), big_endian).value_or(Encoding());
    add_candidates(file.bytes, {{encoding}}, overrides, candidates);
    return candidates;
  };
  const std::vector<SegyLayout> little = candidates_in(false);
  const std::vector<SegyLayout> big = candidates_in(true);
  const Walker walker(file, {});
  const bool big_endian =
      !big.empty() && is_big_endian_su(file, walker.walk(little.front()), walker.walk(big.front()));
  return choose_layout(file, {}, big_endian ? big : little, overrides.samples, notes);
}

}  // namespace undula::io

#include "core/header.hpp"

#include <bit>
#include <cstring>
#include <string>

#include "core/codecs.hpp"
#include "core/failure.hpp"

namespace undula {
namespace {

static_assert(std::endian::native == std::endian::little,
              "streams are read and written as they lie in memory");

template <class T>
T get(Bytes bytes, uint64_t word) {
  T value;
  std::memcpy(&value, bytes.data() + 4 * word, sizeof value);
  return value;
}

uint8_t byte_of(Bytes bytes, HeaderWord word, int byte) { return uint8_t(bytes[4 * size_t(word) + byte]); }

void put(std::vector<uint32_t>& preamble, uint64_t word, const void* source, size_t bytes) {
  if (bytes > 0) std::memcpy(&preamble[word], source, bytes);
}

// Before the checksum is known, a length that is too great may as well come from a changed bit.
void require_header_bytes(uint64_t needed, uint64_t available) {
  if (needed <= available) return;
  throw Failure(Fault::corrupt, "the stream is truncated, or its header is damaged: the header needs " +
                                    std::to_string(needed) + " bytes and there are " +
                                    std::to_string(available));
}

void check_magic(Bytes start) {
  if (start.empty()) throw Failure(Fault::corrupt, "not an Undula stream: it is empty");
  if (std::memcmp(start.data(), &stream_magic, min(start.size(), sizeof stream_magic)) != 0) {
    throw Failure(Fault::corrupt,
                  "not an Undula stream, or one that is damaged: the magic number is missing");
  }
  require_header_bytes(4 * uint64_t(shape_word), start.size());
}

Grid grid_of(const Header& header) {
  try {
    const Grid grid = make_grid(header.shape, header.blocking());
    if (grid.rank == header.rank) return grid;
  } catch (const Failure& failure) {
    damaged(failure.what());
  }
  damaged("its blocks do not match its shape");
}

// Reads the fields that say where everything else lies.
Header read_geometry(Bytes start) {
  Header header;
  header.version = byte_of(start, identity_word, 0);
  header.shape.axes = byte_of(start, identity_word, 3);
  if (header.shape.axes > max_axes) damaged("it claims " + std::to_string(header.shape.axes) + " axes");
  require_header_bytes(4 * metadata_start(header.shape.axes), start.size());
  for (int axis = 0; axis < header.shape.axes; ++axis) {
    header.shape.extent[axis] = get<uint64_t>(start, metadata_start(axis));
  }
  header.rank = byte_of(start, blocking_word, 0);
  header.components = (byte_of(start, blocking_word, 3) & components_flag) != 0;
  header.lapped = (byte_of(start, blocking_word, 3) & lapped_flag) != 0;
  header.blocks = grid_of(header).blocks;
  return header;
}

[[noreturn]] void refuse_version(int version) {
  throw LaterFormat("its format version " + std::to_string(version));
}

// Checks the checksum and the version together, since only the checksum tells a later version from a
// damaged version number.
void verify(Bytes preamble, int version) {
  const auto stored = get<uint32_t>(preamble, checksum_word);
  const uint32_t sum = checksum_terms(preamble.data(), preamble.size() / 4) -
                       checksum_term(stored, checksum_word) + checksum_term(0, checksum_word);
  if (is_later_version(get<uint32_t>(preamble, identity_word), sum, stored)) refuse_version(version);
  if (sum != stored) damaged("its header fails its checksum");
  if (version == 0) damaged("its format version is 0");
}

void read_coding(Bytes preamble, Header& header) {
  header.type = SampleType(byte_of(preamble, identity_word, 1));
  header.codec = Codec(byte_of(preamble, identity_word, 2));
  header.quantization = {.step = get<double>(preamble, step_word),
                         .bound = get<double>(preamble, bound_word),
                         .centre_one = int8_t(byte_of(preamble, blocking_word, 1)),
                         .centre_rest = int8_t(byte_of(preamble, blocking_word, 2))};
  if (header.type != SampleType::f32 && header.type != SampleType::f64) damaged("its sample type is unknown");
  const CodecRow* row = find_codec(header.codec);
  if (row == nullptr || row->family == Family::cvx)
    throw LaterFormat("its codec number " + std::to_string(int(header.codec)));
  if (!row->takes_rank(header.rank)) damaged("its codec does not fit its shape");
  if ((byte_of(preamble, blocking_word, 3) & ~(header.version >= flags_format_version ? known_flags : 0)) !=
      0)
    damaged("a reserved flag is set");
  if (header.lapped && row->family != Family::ans) damaged("its codec has no lapped transform");
  if (!is_valid(header.quantization, header.type)) damaged("its step or bound is not a usable number");
}

// The first byte of the record is the length of its fields in words. If a mask follows them, its length is
// the last field.
void split_off_restoration(Header& header) {
  uint64_t bytes = header.metadata.empty() ? 0 : 4 * uint64_t(header.metadata[0]);
  if (bytes > 0 && bytes <= header.metadata.size() &&
      (uint8_t(header.metadata[1]) & restoration_mask_part) != 0)
    bytes += 4 * uint64_t(get<uint32_t>(header.metadata, bytes / 4 - 1));
  if (bytes == 0 || bytes > header.metadata.size())
    damaged("its record of markers does not fit its metadata");
  header.restoration = header.metadata.first(bytes);
  header.metadata = header.metadata.subspan(bytes);
}

uint64_t record_bytes(const Header& header) {
  const Grid grid = grid_of(header);
  uint64_t words = 0;
  for (uint32_t block = 0; block < header.blocks; ++block) {
    const uint16_t entry = header.entry(block);
    if (entry > max_coded_words && (entry != raw_entry || header.lapped))
      damaged("block " + std::to_string(block) + " is too long");
    words += record_words(grid, header.type, block, entry);
  }
  return 4 * words;
}

}  // namespace

Header header_for(const Shape& shape, const Grid& grid, SampleType type, const Coding& coding) {
  const uint8_t for_flags = coding.lapped || grid.components ? flags_format_version : 1;
  return {.version = max(row_of(coding.settings.codec).format_version, for_flags),
          .shape = shape,
          .type = type,
          .codec = coding.settings.codec,
          .rank = grid.rank,
          .components = grid.components,
          .lapped = coding.lapped,
          .quantization = coding.quantization,
          .blocks = grid.blocks};
}

bool passes_checksum(const std::byte* record, uint32_t words, uint32_t block) {
  return get<uint32_t>({record, 4}, 0) == record_seed(block) + checksum_terms(record + 4, words - 1);
}

void write_preamble(const Header& header, std::vector<uint32_t>& preamble) {
  const Quantization& quantization = header.quantization;
  const int axes = header.shape.axes;
  const auto metadata_bytes = uint32_t(header.restoration.size() + header.metadata.size());
  preamble.assign(records_start(axes, metadata_bytes, header.blocks), 0);
  preamble[magic_word] = stream_magic;
  preamble[identity_word] =
      pack_bytes(max<uint8_t>(header.version, header.restoration.empty() ? 1 : flags_format_version),
                 uint8_t(header.type), uint8_t(header.codec), uint8_t(axes));
  preamble[blocking_word] = pack_bytes(uint8_t(header.rank), uint8_t(quantization.centre_one),
                                       uint8_t(quantization.centre_rest), header.flags());
  put(preamble, step_word, &quantization.step, 8);
  put(preamble, bound_word, &quantization.bound, 8);
  put(preamble, payload_bytes_word, &header.payload_bytes, 8);
  preamble[metadata_bytes_word] = metadata_bytes;
  put(preamble, shape_word, header.shape.extent, 8 * size_t(axes));
  put(preamble, metadata_start(axes), header.restoration.data(), header.restoration.size());
  put(preamble, metadata_start(axes) + header.restoration.size() / 4, header.metadata.data(),
      header.metadata.size());
  put(preamble, index_start(axes, metadata_bytes), header.index.data(), header.index.size());
  preamble[checksum_word] = checksum_terms(preamble.data(), preamble.size());
}

uint64_t preamble_bytes(Bytes start, uint64_t available) {
  check_magic(start);
  try {
    const Header header = read_geometry(start);
    const uint64_t bytes =
        4 * records_start(header.shape.axes, get<uint32_t>(start, metadata_bytes_word), header.blocks);
    require_header_bytes(bytes, available);
    return bytes;
  } catch (const Failure&) {
    // A later version may lay out its header in a way that makes no sense here.
    const int version = byte_of(start, identity_word, 0);
    if (version > latest_format_version) refuse_version(version);
    throw;
  }
}

Header read_preamble(Bytes preamble, uint64_t available) {
  preamble = preamble.first(preamble_bytes(preamble, preamble.size()));
  Header header = read_geometry(preamble);
  verify(preamble, header.version);
  read_coding(preamble, header);
  const auto metadata_bytes = get<uint32_t>(preamble, metadata_bytes_word);
  header.metadata = preamble.subspan(4 * metadata_start(header.shape.axes), metadata_bytes);
  if ((byte_of(preamble, blocking_word, 3) & restoration_flag) != 0) split_off_restoration(header);
  header.index =
      preamble.subspan(4 * index_start(header.shape.axes, metadata_bytes), 2 * size_t(header.blocks));
  header.payload_bytes = get<uint64_t>(preamble, payload_bytes_word);
  header.stream_bytes = preamble.size() + record_bytes(header);
  if (header.stream_bytes > available) {
    throw Failure(Fault::corrupt, "the stream is truncated: it has " + std::to_string(available) +
                                      " of its " + std::to_string(header.stream_bytes) + " bytes");
  }
  return header;
}

}  // namespace undula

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

void put(std::vector<uint32_t>& head, uint64_t word, const void* source, size_t bytes) {
  if (bytes > 0) std::memcpy(&head[word], source, bytes);
}

[[noreturn]] void damaged(const std::string& how) {
  throw Failure(Fault::corrupt, "the stream is damaged: " + how);
}

// Before the checksum is known, a length that is too great may as well come from a changed bit.
void require_header_bytes(uint64_t needed, uint64_t available) {
  if (needed <= available) return;
  throw Failure(Fault::corrupt, "the stream is truncated, or its header is damaged: the header needs " +
                                    std::to_string(needed) + " bytes and there are " +
                                    std::to_string(available));
}

void check_identity(Bytes lead) {
  if (lead.empty()) throw Failure(Fault::corrupt, "not an Undula stream: it is empty");
  if (std::memcmp(lead.data(), &stream_magic, lesser(lead.size(), sizeof stream_magic)) != 0) {
    throw Failure(Fault::corrupt,
                  "not an Undula stream, or one that is damaged: the magic number is missing");
  }
  require_header_bytes(4 * uint64_t(shape_word), lead.size());
  const int version = byte_of(lead, kind_word, 0);
  if (version > format_version) {
    throw Failure(Fault::unsupported, "the stream has format version " + std::to_string(version) +
                                          " and this library reads up to version " +
                                          std::to_string(format_version) +
                                          ": it is from a later Undula, or damaged");
  }
  if (version == 0) damaged("its format version is 0");
}

Grid grid_of(const Header& header) {
  try {
    const Grid grid = make_grid(header.shape, header.rank);
    if (grid.rank == header.rank) return grid;
  } catch (const Failure& failure) {
    damaged(failure.what());
  }
  damaged("its blocks do not match its shape");
}

// The fields that say where everything else lies.
Header read_lead(Bytes lead) {
  check_identity(lead);
  Header header;
  header.shape.axes = byte_of(lead, kind_word, 3);
  if (header.shape.axes > max_axes) damaged("it claims " + std::to_string(header.shape.axes) + " axes");
  require_header_bytes(4 * metadata_start(header.shape.axes), lead.size());
  for (int axis = 0; axis < header.shape.axes; ++axis) {
    header.shape.extent[axis] = get<uint64_t>(lead, metadata_start(axis));
  }
  header.rank = byte_of(lead, blocking_word, 0);
  header.blocks = grid_of(header).blocks;
  return header;
}

uint32_t head_checksum(Bytes head) {
  return checksum_terms(head.data(), head.size() / 4) -
         checksum_term(get<uint32_t>(head, checksum_word), checksum_word) + checksum_term(0, checksum_word);
}

void read_coding(Bytes head, Header& header) {
  header.type = SampleType(byte_of(head, kind_word, 1));
  header.codec = Codec(byte_of(head, kind_word, 2));
  header.quantization = {get<double>(head, step_word), get<double>(head, bound_word),
                         int8_t(byte_of(head, blocking_word, 1)), int8_t(byte_of(head, blocking_word, 2))};
  if (header.type != SampleType::f32 && header.type != SampleType::f64) damaged("its sample type is unknown");
  const CodecRow* row = find_codec(header.codec);
  if (row == nullptr || header.codec == Codec::cvx) {
    throw Failure(Fault::unsupported, "the stream has codec number " + std::to_string(int(header.codec)) +
                                          ": it is from a later Undula, or damaged");
  }
  if (header.rank < row->least_rank || header.rank > row->most_rank)
    damaged("its codec does not fit its shape");
  if (byte_of(head, blocking_word, 3) != 0) damaged("a reserved byte is set");
  if (!is_valid(header.quantization, header.type)) damaged("its step or bound is not a usable number");
}

uint64_t record_bytes(const Header& header) {
  const Grid grid = grid_of(header);
  uint64_t words = 0;
  for (uint32_t block = 0; block < header.blocks; ++block) {
    const uint16_t entry = header.entry(block);
    if (entry > max_coded_words && entry != raw_entry)
      damaged("block " + std::to_string(block) + " is too long");
    words += record_words(grid, header.type, block, entry);
  }
  return 4 * words;
}

}  // namespace

void write_head(const Header& header, std::vector<uint32_t>& head) {
  const Quantization& quantization = header.quantization;
  const int axes = header.shape.axes;
  const auto metadata_bytes = uint32_t(header.metadata.size());
  head.assign(records_start(axes, metadata_bytes, header.blocks), 0);
  head[magic_word] = stream_magic;
  head[kind_word] = pack_bytes(format_version, uint8_t(header.type), uint8_t(header.codec), uint8_t(axes));
  head[blocking_word] = pack_bytes(uint8_t(header.rank), uint8_t(quantization.centre_one),
                                   uint8_t(quantization.centre_rest), 0);
  put(head, step_word, &quantization.step, 8);
  put(head, bound_word, &quantization.bound, 8);
  put(head, payload_bytes_word, &header.payload_bytes, 8);
  head[metadata_bytes_word] = metadata_bytes;
  put(head, shape_word, header.shape.extent, 8 * size_t(axes));
  put(head, metadata_start(axes), header.metadata.data(), metadata_bytes);
  put(head, index_start(axes, metadata_bytes), header.index.data(), header.index.size());
  head[checksum_word] = checksum_terms(head.data(), head.size());
}

uint64_t head_bytes(Bytes lead, uint64_t available) {
  const Header header = read_lead(lead);
  const uint64_t bytes =
      4 * records_start(header.shape.axes, get<uint32_t>(lead, metadata_bytes_word), header.blocks);
  require_header_bytes(bytes, available);
  return bytes;
}

Header read_head(Bytes head, uint64_t available) {
  head = head.first(head_bytes(head, head.size()));
  if (head_checksum(head) != get<uint32_t>(head, checksum_word)) damaged("its header fails its checksum");
  Header header = read_lead(head);
  read_coding(head, header);
  const auto metadata_bytes = get<uint32_t>(head, metadata_bytes_word);
  header.metadata = head.subspan(4 * metadata_start(header.shape.axes), metadata_bytes);
  header.index = head.subspan(4 * index_start(header.shape.axes, metadata_bytes), 2 * size_t(header.blocks));
  header.payload_bytes = get<uint64_t>(head, payload_bytes_word);
  header.stream_bytes = head.size() + record_bytes(header);
  if (header.stream_bytes > available) {
    throw Failure(Fault::corrupt, "the stream is truncated: it has " + std::to_string(available) +
                                      " of its " + std::to_string(header.stream_bytes) + " bytes");
  }
  return header;
}

}  // namespace undula

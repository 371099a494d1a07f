// One target for each parser of bytes. A target returns or throws a Failure; anything else is a fault.
#pragma once

#include <algorithm>

#include "api/store/record.hpp"
#include "cvx/codec.hpp"
#include "io/npy.hpp"
#include "io/rsf.hpp"
#include "io/segy.hpp"
#include "io/segy_layout.hpp"
#include "io/stored_survey.hpp"
#include "io/text.hpp"
#include "tests/fuzz/streams.hpp"

namespace undula::fuzz {

inline void require(bool promise, const char* broken) {
  if (!promise) throw std::logic_error(broken);
}

inline File file_of(std::string_view text) { return {io::bytes_of(text).begin(), io::bytes_of(text).end()}; }

inline void try_stream(Bytes input) {
  const File stream = sealed(input);
  if (stream.empty()) return;
  const auto expected = samples_or_refusal(stream, api::Backend::reference);
  const auto actual = samples_or_refusal(stream, api::Backend::cpu);
  require(expected.has_value() == actual.has_value(), "only one backend refuses the stream");
  require(expected == actual, "the backends decode the stream to different samples");
}

inline void try_cvx(Bytes input) {
  const Header header = cvx::inspect(input);
  if (header.blocks > 8 * most_blocks || sample_count(header.shape) > most_samples) return;
  std::vector<float> samples(sample_count(header.shape));
  cvx::decode(input, samples.data(), 1);
}

inline std::vector<File> cvx_seeds() {
  std::vector<File> seeds;
  for (const double scale : {1.0, 1e-2, 1e-6, 1e-9}) {
    api::Options options = request(Codec::cvx, Quality::scale, scale);
    options.cvx_block = {8, 8, 8};
    seeds.push_back(stream_of(fields::Content::spikes, {3, {5, 9, 10}}, options));
    options.cvx_block = {1, 8, 16};
    options.cvx_local_rms = true;
    seeds.push_back(stream_of(fields::Content::front, {2, {9, 70}}, options));
  }
  return seeds;
}

inline void convert_samples(Bytes file, const io::FlatLayout& layout) {
  io::Mapping copy = io::Mapping::scratch(file.size());
  std::ranges::copy(file, copy.writable());
  const io::Array array = io::read_flat(std::move(copy), layout, {});
  require(layout.offset + sample_count(array.shape) * layout.encoding.bytes == file.size(),
          "the shape does not fit the file");
}

inline void try_npy(Bytes input) { convert_samples(input, io::parse_npy(input)); }

inline std::vector<File> npy_seeds() {
  using namespace std::string_literals;
  return {file_of(io::npy_header({2, {2, 3}}, SampleType::f32) + std::string(24, 1)),
          file_of(io::npy_header({2, {2, 3}}, SampleType::f32, true) + std::string(48, 1)),
          file_of("\x93NUMPY\2\0\x3B\0\0\0{\"descr\": \">f8\", 'fortran_order': True, 'shape': (2L,1,3)}\n"s +
                  std::string(48, 1))};
}

// Also the way out, where a stream's metadata is the header's history.
inline void try_rsf(Bytes input) {
  const Shape shape = {2, {3, 4}};
  const File metadata = file_of("RSF " + std::string(io::text_of(input)));
  io::rsf_header({shape, inner_window(shape), SampleType::f32, metadata});
  const io::RsfHeader header = io::parse_rsf(input);
  if (header.data_path.empty()) convert_samples(input, header.layout);
}

inline std::vector<File> rsf_seeds() {
  return {file_of("n1=3 n2=2 o1=0.5 d1=4e-3 esize=4 in=\"stdin\"\n\x0C\x0C\x04" + std::string(24, 1)),
          file_of("\xEF\xBB\xBFn1=2\r\nn3=\"1\" data_format=xdr_double\x0C\x0C\x04" + std::string(16, 1)),
          file_of("sfspike n1=9 n9=1 label=\"a n2=7\" data_format=native_double in=\"a b.rsf@\"")};
}

inline File trace_file_of(const io::Array& array, Bytes metadata, io::Format format) {
  const io::Contents contents = {array.shape, whole(array.shape), array.type, metadata};
  io::check_trace_contents(contents, format);
  File file;
  io::write_traces(contents, array.storage,
                   [&](Bytes bytes) { file.insert(file.end(), bytes.begin(), bytes.end()); });
  return file;
}

inline io::Array read_exactly(Bytes file, io::Format format, bool on_grid) {
  io::Expected expected;
  expected.traces.keeps_bits = expected.traces.suggests_grid = true;
  if (on_grid) expected.traces.grid.emplace();
  return io::read_traces({file}, format, expected);
}

// Whatever is read must be written again as the same bytes, in the order of the file and then on a grid.
inline void try_traces(const File& file, io::Format format) {
  for (const bool on_grid : {false, true}) {
    const io::Array array = read_exactly(file, format, on_grid);
    require(trace_file_of(array, array.metadata, format) == file,
            "a file of traces changed on the way through");
  }
}

// An input starts after the first text, which nothing reads.
inline File after_text(Bytes input) {
  File file(io::segy_text_bytes + input.size());
  std::ranges::copy(input, file.begin() + io::segy_text_bytes);
  return file;
}

inline void try_segy(Bytes input) { try_traces(after_text(input), io::Format::segy); }
inline void try_su(Bytes input) { try_traces({input.begin(), input.end()}, io::Format::su); }

// Four traces of four samples on two lines, big-endian.
inline File small_segy(int format, size_t sample_bytes) {
  const size_t lead = io::segy_lead_bytes - io::segy_text_bytes;
  const size_t trace_bytes = io::trace_header_bytes + 4 * sample_bytes;
  File file(lead + 4 * trace_bytes);
  file[21] = std::byte(4);
  file[25] = std::byte(format);
  for (size_t trace = 0; trace < 4; ++trace) {
    std::byte* header = &file[lead + trace * trace_bytes];
    header[115] = std::byte(4);
    header[191] = std::byte(1 + trace / 2);
    header[195] = std::byte(1 + trace % 2);
    header[trace_bytes - 1] = std::byte(0x41);
  }
  return file;
}

inline std::vector<File> segy_seeds() {
  return {small_segy(1, 4), small_segy(3, 2), small_segy(5, 4),
          small_segy(6, 8), small_segy(7, 3), small_segy(9, 8)};
}

inline std::vector<File> su_seeds() {
  const File segy = small_segy(5, 4);
  return {File(segy.begin() + io::segy_lead_bytes - io::segy_text_bytes, segy.end())};
}

inline void try_segy_headers(Bytes input) {
  static const io::Array array = read_exactly(after_text(small_segy(5, 4)), io::Format::segy, false);
  io::stored_lines(array.shape, input);
  io::stored_holes(array.shape, input);
  trace_file_of(array, input, io::Format::segy);
}

inline std::vector<File> segy_header_seeds() {
  std::vector<File> seeds;
  for (const bool on_grid : {false, true}) {
    for (const File& file : {small_segy(1, 4), small_segy(3, 2), small_segy(5, 4)})
      seeds.push_back(read_exactly(after_text(file), io::Format::segy, on_grid).metadata);
  }
  return seeds;
}

// The input is the header of a record in a store's file. One that is read must be written and read alike.
inline void try_store_header(Bytes input) {
  constexpr uint64_t checksum_at = 3;  // in words
  File sealed(store::record_header_bytes);
  std::ranges::copy(input.first(min(input.size(), sealed.size())), sealed.begin());
  put_word(sealed, checksum_at, 0);
  put_word(sealed, checksum_at, checksum_terms(sealed.data(), sealed.size() / 4));
  store::HeaderBytes bytes;
  std::ranges::copy(sealed, bytes.begin());
  const auto header = store::read_header(bytes);
  if (!header) damaged("it is no header of a record");
  const auto again = store::read_header(store::write_header(*header));
  require(again && store::same_description(header->description, again->description),
          "a store's header changed on the way through");
}

inline std::vector<File> store_header_seeds() {
  std::vector<File> seeds;
  for (const store::Request& wanted :
       {store::Request{.coding = request(Codec::octree, Quality::step, 1), .group = 8},
        store::Request{
            .coding = request(Codec::ans, Quality::scale, 0.1), .budget = 1 << 20, .count = 100}}) {
    const auto description = store::Description::of({2, {40, 50}}, SampleType::f32, wanted);
    const store::HeaderBytes bytes = store::write_header({description, {.count = 1, .stream_bytes = 400}, 0});
    seeds.emplace_back(bytes.begin(), bytes.end());
  }
  return seeds;
}

struct Target {
  std::string_view name;
  void (*run)(Bytes input);
  std::vector<File> (*seeds)();
};

// Gives false if the input is refused, which is as good an answer as any.
inline bool try_input(const Target& target, Bytes input) {
  try {
    target.run(input);
  } catch (const Failure&) {
    return false;
  }
  return true;
}

constexpr Target targets[] = {
    {"stream", try_stream, stream_seeds},
    {"cvx", try_cvx, cvx_seeds},
    {"npy", try_npy, npy_seeds},
    {"rsf", try_rsf, rsf_seeds},
    {"segy", try_segy, segy_seeds},
    {"segy-headers", try_segy_headers, segy_header_seeds},
    {"su", try_su, su_seeds},
    {"store-header", try_store_header, store_header_seeds},
};

}  // namespace undula::fuzz

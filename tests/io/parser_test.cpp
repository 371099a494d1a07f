// Parsers get copies of exactly the length that they are told, so that a sanitizer sees any stray read.
#include "io/npy.hpp"
#include "io/rsf.hpp"
#include "io/segy.hpp"
#include "io/segy_layout.hpp"
#include "io/text.hpp"
#include "tests/io/refusal.hpp"

namespace undula::io {
namespace {

std::vector<std::byte> copy_of(std::string_view text) {
  return {bytes_of(text).begin(), bytes_of(text).end()};
}

// Three lines of two traces of four 16-bit samples.
std::vector<std::byte> small_segy() {
  std::vector<std::byte> file(segy_lead_bytes + 6 * (trace_header_bytes + 8));
  store_unsigned(&file[3220], 4, 2, true);
  store_unsigned(&file[3224], 3, 2, true);
  for (size_t trace = 0; trace < 6; ++trace) {
    std::byte* header = &file[segy_lead_bytes + trace * (trace_header_bytes + 8)];
    store_unsigned(header + 188, 10 + trace / 2, 4, true);
    store_unsigned(header + 192, 20 - trace % 2, 4, true);
    store_unsigned(header + trace_header_bytes, trace, 2, true);
  }
  return file;
}

Array read_segy(Bytes file) { return read_traces({file}, Format::segy); }

std::vector<std::byte> rewritten(const Array& array, Bytes metadata) {
  const Contents contents = {array.shape, whole(array.shape), array.type, metadata};
  check_trace_contents(contents, Format::segy);
  std::vector<std::byte> file;
  write_traces(contents, array.storage,
               [&](Bytes bytes) { file.insert(file.end(), bytes.begin(), bytes.end()); });
  return file;
}

// The number of damaged copies that are refused. Any other exception fails the test.
template <class Parse>
size_t refusals_of_damage(const std::vector<std::byte>& file, size_t first, const Parse& parse) {
  size_t refusals = 0;
  for (size_t at = first; at < file.size(); ++at) {
    for (const std::byte change : {std::byte(0x01), std::byte(0x80), std::byte(0xFF)}) {
      std::vector<std::byte> damaged = file;
      damaged[at] ^= change;
      try {
        parse(damaged);
      } catch (const Failure&) {
        ++refusals;
      }
    }
  }
  return refusals;
}

}  // namespace

TEST(Npy, RefusesEveryCutAndSurvivesDamage) {
  const std::string file = npy_header({2, {2, 3}}, SampleType::f64) + std::string(48, 0);
  EXPECT_EQ(shape_text(parse_npy(copy_of(file)).shape), "2x3");
  for (size_t size = 0; size < file.size(); ++size) {
    EXPECT_TRUE(refused(Fault::corrupt, "", [&] { parse_npy(copy_of(file.substr(0, size))); })) << size;
  }
  EXPECT_GT(refusals_of_damage(copy_of(file), 0, parse_npy), 100);
}

TEST(Npy, RefusesALongHeaderUnread) {
  const auto file = copy_of({"\x93NUMPY\x02\x00\xFF\xFF\xFF\x7F", 12});
  EXPECT_TRUE(refused(Fault::corrupt, "limit of 65535", [&] { parse_npy(file); }));
}

TEST(Rsf, TheLastValueCountsAndQuotesHideKeys) {
  const auto file = copy_of("n1=9 n2=3\r\nlabel=\"a n2=7\" n1=\"4\"\tin=\"a b.rsf@\" data_format=xdr_double");
  const RsfHeader header = parse_rsf(file);
  EXPECT_EQ(shape_text(header.layout.shape), "3x4");
  EXPECT_EQ(header.data_path, "a b.rsf@");
  EXPECT_TRUE(header.layout.encoding.big_endian);
  EXPECT_GT(refusals_of_damage(file, 0, parse_rsf), 30);
}

TEST(Rsf, RefusesWhatItCannotRead) {
  const std::pair<std::string, const char*> cases[] = {
      {"n2=4 in=a", "no n1"},
      {"n1=4.5 in=a", "not a whole number"},
      {"n1=4 n9=2 in=a", "8 axes"},
      {"n1=4294967296 n2=4294967296 in=a", "2^56"},
      {"n1=4 data_format=native_complex in=a", "native_complex"},
      {"n1=4 esize=8 in=a", "esize"},
      {"n1=4 in=stdin", "no samples follow"},
      {std::string(max_rsf_header_bytes + 1, ' '), "limit"},
  };
  for (const auto& bad : cases) {
    EXPECT_TRUE(refused(Fault::corrupt, bad.second, [&] { parse_rsf(bytes_of(bad.first)); })) << bad.second;
  }
}

TEST(Segy, RoundTripsAndSurvivesDamage) {
  const auto file = small_segy();
  const Array array = read_segy(file);
  EXPECT_EQ(shape_text(array.shape), "3x2x4");
  EXPECT_EQ(sample_at(array.data, array.type, 20), 5);
  EXPECT_EQ(rewritten(array, array.metadata), file);
  EXPECT_GT(refusals_of_damage(file, segy_text_bytes, read_segy), 6);
  EXPECT_GT(refusals_of_damage(array.metadata, 0, [&](Bytes metadata) { rewritten(array, metadata); }), 50);
}

TEST(Segy, RefusesEveryCutWithinATrace) {
  const auto file = small_segy();
  for (size_t size = 0; size < file.size(); ++size) {
    const std::vector cut(file.data(), file.data() + size);
    const size_t rest =
        size < segy_lead_bytes ? SIZE_MAX : (size - segy_lead_bytes) % (trace_header_bytes + 8);
    // These headers open with 191 zeros, which after a whole trace cannot be told from padding.
    if (rest == 0 || (rest <= 191 && size - rest > segy_lead_bytes)) {
      EXPECT_EQ(read_segy(cut).notes.size(), rest == 0 ? 0 : 1) << size;
      continue;
    }
    EXPECT_TRUE(refused(Fault::corrupt, "", [&] { read_segy(cut); })) << size;
  }
}

}  // namespace undula::io

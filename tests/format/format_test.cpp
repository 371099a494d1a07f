// The frozen streams of each format version must decode to the same bits for good, and all backends must
// write the streams of one table of hashes. UNDULA_RECORD=1 rewrites that table after an encoder has
// improved, and freezes the stream of any new case. It never replaces a frozen stream.
#include <filesystem>
#include <fstream>
#include <map>

#include "io/file.hpp"
#include "tests/reliability/backends.hpp"

namespace undula::reliability {
namespace {

const std::string hash_table = "tests/format/hashes.txt";

// A version's folder has its frozen streams, and in decoded.txt the hash of each one's samples.
std::string folder_of(int version) { return "tests/format/version" + std::to_string(version) + "/"; }

struct FormatCase {
  std::string name;
  Content content;
  Shape shape;
  api::Options options;
  SampleType type = SampleType::f32;
  double amplitude = 1;
  std::string_view metadata = {};
};

// Ragged blocks, and in a volume one of zeros.
std::vector<FormatCase> published_cases() {
  std::vector<FormatCase> cases;
  for (const CodecRow& row : codec_table()) {
    if (row.codec == Codec::ans) continue;
    const Shape shape = row.most_rank == 3 ? shaped({9, 14, 70}) : shaped({40, 75});
    cases.push_back({std::string(row.name), Content::front, shape, at(Quality::scale, 0.5, row.codec)});
  }
  return cases;
}

// In a case with these options, the marker takes the place of every NaN.
api::Options with_marker(api::Options options, bool as_chunk) {
  options.missing = {-9999};
  options.is_chunk = options.idempotent = as_chunk;
  return options;
}

// Between them, these have every rank, overlaps from 1 to 16, a whole last tile, empty blocks, all four
// sections of flat groups, long tokens, many lanes, and each kind of outlier.
std::vector<FormatCase> version_two_cases() {
  using enum Content;
  using enum Quality;
  constexpr SampleType f32 = SampleType::f32, f64 = SampleType::f64;
  return {
      {"lapped", front, shaped({33, 36, 70}), lapped_at(step, 0.1)},
      {"lapped-layers", waves, shaped({96, 9, 5}), lapped_at(scale, 0.2), f32, 1e-38},
      {"lapped-rows-f64", waves, shaped({3, 75, 6}), lapped_at(snr, 70), f64, 1e100},
      {"lapped-lanes", noise, shaped({32, 24, 32}), lapped_at(step, 0.8)},
      {"lapped-wide-f64", waves, shaped({3, 4, 47}), lapped_at(step, 1e-7), f64},
      {"lapped-plane", waves, shaped({70, 370}), lapped_at(step, 1.5)},
      {"lapped-plane-lanes", noise, shaped({64, 49}), lapped_at(step, 0.3)},
      {"lapped-line", waves, shaped({33001}), lapped_at(step, 1.5)},
      {"lapped-batch", waves, shaped({2, 5, 1, 6, 40}), lapped_at(ratio, 10), f32, 1, "a note."},
      {"lapped-corrections", spikes, shaped({5, 34, 21}), lapped_at(max_error, 2e-3)},
      {"lapped-line-f64", spikes, shaped({1500}), lapped_at(max_error, 1e-3), f64},
      {"lapped-not-finite", gaps, shaped({7, 12, 60}), lapped_at(max_error, 0.05)},
      {"lapped-not-finite-f64", gaps, shaped({70, 75}), lapped_at(step, 0.3), f64},
      {"lapped-by-default", waves, shaped({64, 100}), at(snr, 30)},
      {"components-lapped", waves, shaped({3, 4, 40, 2}), lapped_at(step, 0.1)},
      {"components-ans-f64", waves, shaped({20, 35, 3}), ans_by(Transform::dct, max_error, 0.1), f64},
      {"components-raw", patterns, shaped({9, 3}), at(max_error, 0)},
      {"components-octree", waves, shaped({8, 9, 10, 2}), at(step, 1, Codec::octree)},
      {"markers", gaps, shaped({9, 40}), with_marker(lapped_at(step, 0.1), false)},
      {"markers-chunk", gaps, shaped({64, 150}), with_marker(at(max_error, 0.6), true)},
      {"markers-chunk-f64", gaps, shaped({62, 130}), with_marker(at(max_error, 0.6), true), f64},
      {"markers-mask", gaps, shaped({3, 70, 40}), with_marker(at(snr, 20), false)},
      {"markers-mask-f64", gaps, shaped({130, 50}), with_marker(at(max_error, 0.6), false), f64},
  };
}

std::vector<FormatCase> format_cases() {
  using enum Content;
  using enum Quality;
  using enum Transform;
  constexpr SampleType f32 = SampleType::f32, f64 = SampleType::f64;
  const Shape box = shaped({9, 12, 21}), plane = shaped({37, 43});
  std::vector<FormatCase> cases = {
      {"zline-plane", spikes, plane, at(step, 0.01, Codec::zline)},
      {"octree-raw", gaps, shaped({3, 4, 40}), at(step, 0.1, Codec::octree)},
      {"octree-masks", noise, shaped({32, 32, 32}), at(step, 1, Codec::octree)},
      {"octree-batch-f64", waves, shaped({2, 1, 8, 9, 10}), at(scale, 0.1, Codec::octree), f64, 1e-100,
       "a note."},
      {"quadtree-masks", noise, plane, at(step, 1e-5)},
      {"quadtree-runs-f64", front, shaped({9, 1100}), at(step, 0.05), f64},
      {"ans-dct", front, shaped({9, 14, 70}), ans_by(dct, step, 0.01)},
      {"ans-wavelet", front, shaped({32, 9, 32}), ans_by(wavelet, scale, 0.1), f32, 1e-38},
      {"ans-lanes", noise, shaped({32, 32, 32}), ans_by(dct, step, 0.8)},
      {"ans-sparse", waves, shaped({32, 32, 32}), ans_by(dct, step, 20)},
      {"ans-wide-f64", waves, box, ans_by(dct, step, 1e-7), f64},
      {"ans-plane", waves, shaped({35, 600}), ans_by(best, snr, 15)},
      {"ans-plane-wavelet", spikes, plane, ans_by(wavelet, max_error, 0.01)},
      {"ans-line", waves, shaped({33001}), ans_by(dct, step, 1.5)},
      {"ans-line-wavelet", spikes, shaped({1500}), ans_by(wavelet, max_error, 1e28), f32, 1e30},
      {"ans-corrections", spikes, box, ans_by(dct, max_error, 1e-3)},
      {"ans-corrections-f64", plateau, box, ans_by(best, max_error, 1e-5), f64},
      {"ans-smooth-f64", dome, shaped({32, 13, 40}), ans_by(best, max_error, 1e-5), f64},
      {"ans-smooth-plane", dome, shaped({45, 300}), ans_by(best, snr, 120)},
      {"ans-smooth-line-f64", dome, shaped({1500}), ans_by(best, max_error, 1e-7), f64},
      {"ans-offset-alone", plateau, box, ans_by(dct, max_error, 0.5)},
      {"ans-not-finite-f64", gaps, plane, ans_by(dct, max_error, 0.01), f64},
      {"ans-not-finite", gaps, box, ans_by(best, max_error, 0.01)},
      {"ans-constant", constant, shaped({21, 21, 21}), ans_by(dct, scale, 0.01)},
      {"ans-constant-f64", constant, plane, ans_by(best, max_error, 0), f64},
      {"ans-raw", patterns, shaped({5, 6, 7}), ans_by(best, max_error, 0)},
      {"ans-no-samples", waves, shaped({4, 0}), ans_by(dct, step, 1)},
  };
  for (const FormatCase& published : published_cases()) cases.push_back(published);
  for (const FormatCase& later : version_two_cases()) cases.push_back(later);
  return cases;
}

// FNV-1a, of 64 bits.
std::string hash_of(Bytes bytes) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const std::byte byte : bytes) hash = (hash ^ uint64_t(byte)) * 0x100000001B3;
  char text[17];
  std::snprintf(text, sizeof text, "%016jx", uintmax_t(hash));
  return text;
}

template <class Sample>
Stream input_as(const FormatCase& test) {
  auto samples = scaled(fields::make<Sample>(test.content, test.shape), test.amplitude);
  for (const double marker : test.options.missing)
    std::ranges::replace_if(
        samples, [](Sample sample) { return std::isnan(sample); }, Sample(marker));
  const Bytes bytes = std::as_bytes(std::span(samples));
  return {bytes.begin(), bytes.end()};
}

Stream input_of(const FormatCase& test) {
  return test.type == SampleType::f32 ? input_as<float>(test) : input_as<double>(test);
}

Stream stream_for(const FormatCase& test, Backend backend) {
  return api::Plan(test.shape, test.type, on(backend, test.options))
      .encode({.data = input_of(test).data(), .metadata = io::bytes_of(test.metadata)});
}

std::string decoded_hash(const Stream& stream, Backend backend) {
  const Header header = api::inspect(stream);
  Stream samples(sample_count(header.shape) * sample_bytes(header.type));
  api::Plan(header, on(backend)).decode(stream, {.data = samples.data()});
  return hash_of(samples);
}

std::string hashes_of(const FormatCase& test, Backend backend) {
  const Stream stream = stream_for(test, backend);
  return hash_of(input_of(test)) + " " + hash_of(stream) + " " + decoded_hash(stream, backend);
}

// Each line is a name and its hashes.
std::map<std::string, std::string> table_in(const std::string& path) {
  std::map<std::string, std::string> table;
  std::ifstream file(path);
  for (std::string name, hashes; file >> name >> std::ws && std::getline(file, hashes);) table[name] = hashes;
  return table;
}

bool is_frozen(const FormatCase& test) {
  for (int version = 1; version <= latest_format_version; ++version) {
    if (table_in(folder_of(version) + "decoded.txt").contains(test.name)) return true;
  }
  return false;
}

void record() {
  std::ofstream hashes(hash_table);
  for (const FormatCase& test : format_cases()) {
    const std::string name = test.name + std::string(22 - test.name.size(), ' ');
    hashes << name << hashes_of(test, Backend::reference) << '\n';
    if (is_frozen(test)) continue;
    const Stream stream = stream_for(test, Backend::reference);
    const std::string folder = folder_of(api::inspect(stream).version);
    std::filesystem::create_directory(folder);
    io::write_file(folder + test.name + ".und", stream);
    std::ofstream(folder + "decoded.txt", std::ios::app)
        << name << decoded_hash(stream, Backend::reference) << '\n';
  }
}

class Format : public BackendTest {
 protected:
  static void SetUpTestSuite() {
    if (setting("UNDULA_RECORD", 0) != 0) record();
  }

  // The oracle runs once, beside the backend `cpu`.
  static std::vector<Backend> with_oracle(Backend tested) {
    if (backend() == Backend::cpu) return {Backend::reference, Backend::cpu};
    return tested == backend() ? std::vector{tested} : std::vector<Backend>{};
  }
};
UNDULA_BACKEND_SUITE(Format);

TEST_P(Format, FrozenStreamsDecodeToTheSameBitsForGood) {
  for (const FormatCase& test : format_cases())
    ASSERT_TRUE(is_frozen(test)) << test.name << ": record it, or run this from the root of the checkout";
  for (int version = 1; version <= latest_format_version; ++version) {
    for (const auto& [name, hash] : table_in(folder_of(version) + "decoded.txt")) {
      const Stream stream = contents_of(folder_of(version) + name + ".und");
      for (const Backend where : with_oracle(backend_for(stream)))
        EXPECT_EQ(decoded_hash(stream, where), hash) << name << " on " << api::name_of(where);
    }
  }
}

TEST_P(Format, EveryBackendGivesTheHashesOfInputStreamAndSamples) {
  auto table = table_in(hash_table);
  for (const FormatCase& test : format_cases()) {
    for (const Backend where :
         with_oracle(backend_for(api::resolve(test.shape, test.options).settings.codec)))
      EXPECT_EQ(hashes_of(test, where), table[test.name]) << test.name << " on " << api::name_of(where);
  }
}

}  // namespace
}  // namespace undula::reliability

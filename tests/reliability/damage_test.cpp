// Streams that were cut, flipped, or changed and given new checksums. UNDULA_MUTATIONS sets how many are
// changed, UNDULA_SEED the first, and UNDULA_CORPUS a folder of the fuzzer's streams to try as well.
#include <glob.h>

#include "core/ans/format.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/reliability/backends.hpp"

namespace undula::reliability {
namespace {

std::vector<std::string> paths_in(const std::string& folder) {
  glob_t found = {};
  glob((folder + "/*").c_str(), 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

// Most changes go to the start of the records, where the modes and counts are.
Stream mutated(Stream stream, uint64_t seed) {
  std::mt19937_64 random(seed);
  const size_t records = min<size_t>(api::inspect(stream).records_offset(), stream.size() - 1);
  constexpr uint8_t telling[] = {0, 1, 0x7F, 0x80, 0xFF};
  for (uint64_t changes = 1 + random() % 8 / 3; changes > 0; --changes) {
    const uint64_t where = random() % 8;
    const size_t first = where == 0 ? 0 : where == 1 ? records - 4 : records;
    const size_t end = where < 2 ? records : where < 5 ? min(records + 32, stream.size()) : stream.size();
    std::byte& byte = stream[first + random() % (end - first)];
    const uint64_t how = random();
    byte = how % 2 == 0 ? byte ^ std::byte(1 << how / 2 % 8)
                        : std::byte(how % 4 == 1 ? telling[how / 4 % 5] : how >> 8);
  }
  return stream;
}

using Body = std::vector<uint32_t>;

ans::BlockHeader lapped_header(uint32_t log_lanes) {
  ans::BlockHeader header = {};
  header.kind = ans::lapped_kind;
  header.log_lanes = log_lanes;
  return header;
}

// Changes the body of a stream that has one block, and mends its index and its checksums.
template <class Change>
Stream with_first_body(Stream stream, const Change& change) {
  const Header header = api::inspect(stream);
  const uint64_t start = header.records_offset() / 4;
  Body body(header.entry(0));
  std::memcpy(body.data(), &stream[4 * (start + 1)], 4 * body.size());
  change(body);
  stream.resize(4 * (start + 1 + body.size()));
  std::memcpy(&stream[4 * (start + 1)], body.data(), 4 * body.size());
  fuzz::put_word(stream, start - 1, body.size());
  return fuzz::sealed(stream);
}

// A decoder for streams like one that is valid. On the GPU no host code sees them: the kernels check it all.
class Decoder {
 public:
  Decoder(const Stream& valid, Backend backend, const std::optional<Window>& window = {})
      : plan_(api::inspect(valid), on(backend, fuzz::request(Codec::ans, Quality::step, 1))),
        samples_(backend, Stream(sample_count(plan_.shape()) * sample_bytes(plan_.type()))),
        window_(window) {}

  void operator()(const Stream& stream) {
    if (plan_.backend() != Backend::gpu || stream.empty())
      return plan_.decode(stream, {.data = samples_.data(), .window = window_});
    Resident source(Backend::gpu, stream);
    plan_.device().decode({.window = plan_.field(samples_.data(), nullptr, window_),
                           .stream = source.data(),
                           .bytes = stream.size()});
    plan_.wait();
  }

  // What the user is told; empty if the stream decodes.
  std::string complaint(const Stream& stream) {
    try {
      (*this)(stream);
    } catch (const Failure& failure) {
      return failure.what();
    }
    return "";
  }

 private:
  api::Plan plan_;
  Resident<std::byte> samples_;
  std::optional<Window> window_;
};

class Damage : public BackendTest {
 protected:
  static const std::vector<Stream>& seeds() {
    static const std::vector<Stream> streams = fuzz::stream_seeds();
    return streams;
  }

  static void expect_refused(const Stream& valid, const Stream& changed, const char* cause) {
    for (const Backend where : {Backend::reference, backend()}) {
      Decoder decoder(valid, where);
      EXPECT_EQ(decoder.complaint(valid), "");
      EXPECT_THAT(decoder.complaint(changed), HasSubstr(cause)) << api::name_of(where);
    }
  }

  // Gives whether the oracle decodes the stream.
  static bool expect_the_oracles_answer(const Stream& input) {
    Stream stream;
    try {
      stream = fuzz::sealed(input);
    } catch (const Failure&) {
      return false;
    }
    if (stream.empty()) return false;
    const auto expected = fuzz::samples_or_refusal(stream, Backend::reference);
    const auto actual = fuzz::samples_or_refusal(stream, backend_for(stream));
    EXPECT_TRUE(actual == expected) << api::name_of(api::inspect(stream).codec) << ": the oracle "
                                    << (expected ? "decodes" : "refuses") << " it, and the backend "
                                    << (actual ? "decodes" : "refuses") << " it";
    return expected.has_value();
  }
};
UNDULA_BACKEND_SUITE(Damage);

// UNDULA_STRIDE=1 takes every length and every bit of every seed.
TEST_P(Damage, ACutOrAFlippedBitIsAlwaysAnError) {
  const uint64_t stride = setting("UNDULA_STRIDE", sized(199, 9973));
  const auto says_so = testing::AnyOf(HasSubstr("damaged"), HasSubstr("truncated"), HasSubstr("empty"));
  uint64_t cuts = 0, flips = 0, length = 0, bit = sized(0, 100 * GetParam());
  for (Stream stream : seeds()) {
    Decoder decoder(stream, backend_for(stream));
    for (; length < stream.size(); length += stride, ++cuts)
      ASSERT_THAT(decoder.complaint({stream.data(), stream.data() + length}), says_so) << length;
    for (; bit < 8 * stream.size(); bit += stride, ++flips) {
      stream[bit / 8] ^= std::byte(1 << bit % 8);
      ASSERT_THAT(decoder.complaint(stream), says_so) << bit;
      stream[bit / 8] ^= std::byte(1 << bit % 8);
    }
    length -= stream.size();
    bit -= 8 * stream.size();
  }
  std::printf("%zu streams: %ju cuts and %ju flipped bits\n", seeds().size(), cuts, flips);
}

TEST_P(Damage, ALieUnderValidChecksumsIsRefused) {
  const Stream valid =
      fuzz::stream_of(Content::waves, shaped({8, 9, 10}), at(Quality::step, 2, Codec::octree));
  const uint64_t preamble_words = api::inspect(valid).records_offset() / 4;
  const std::pair<uint64_t, uint32_t> lies[] = {
      {shape_word, 1U << 30},
      {shape_word + 1, 1U << 20},
      {metadata_bytes_word, ~0U},
      {preamble_words - 1, 40000},
      {preamble_words - 1, 60000},
      {step_word + 1, ~0U},
      {identity_word, pack_bytes(latest_format_version + 1, 1, uint8_t(Codec::octree), 3)}};
  Decoder decoder(valid, backend());
  ASSERT_EQ(decoder.complaint(valid), "");
  for (const auto& [word, value] : lies) {
    Stream stream = valid;
    fuzz::put_word(stream, word, value);
    fuzz::seal_preamble(stream, preamble_words);
    EXPECT_NE(decoder.complaint(stream), "") << "word " << word;
  }
  // The count of a tree's nodes, and then a tree that has more than it counts.
  for (const uint64_t word : {preamble_words + 1, preamble_words + 2}) {
    Stream stream = valid;
    fuzz::put_word(stream, word, word == preamble_words + 1 ? 4095 : ~0U);
    EXPECT_THAT(decoder.complaint(fuzz::sealed(stream)), HasSubstr("damaged"));
  }
}

TEST_P(Damage, ALaterVersionCodecOrBlockKindIsNotCalledDamage) {
  const Stream valid =
      fuzz::stream_of(Content::waves, shaped({8, 9, 10}), at(Quality::step, 0.5, Codec::ans));
  const uint64_t preamble_words = api::inspect(valid).records_offset() / 4;
  const auto with_identity = [&](uint8_t version, uint8_t codec) {
    Stream stream = valid;
    fuzz::put_word(stream, identity_word, pack_bytes(version, 1, codec, 3));
    fuzz::seal_preamble(stream, preamble_words);
    return stream;
  };
  Stream later_kind = valid;
  later_kind[4 * (preamble_words + 1)] |= std::byte(15);
  Decoder decoder(valid, backend());
  for (const Stream& later : {with_identity(latest_format_version + 1, uint8_t(Codec::ans)),
                              with_identity(1, 200), fuzz::sealed(later_kind)}) {
    EXPECT_THAT(decoder.complaint(later), HasSubstr("written by a later Undula"));
    EXPECT_THAT(decoder.complaint(later), testing::Not(HasSubstr("damaged")));
  }
  // Without their checksums, the same changes are damage.
  Stream flipped_version = valid;
  flipped_version[4 * size_t(identity_word)] |= std::byte(64);
  for (const Stream& damaged : {flipped_version, later_kind}) {
    EXPECT_THAT(decoder.complaint(damaged), HasSubstr("damaged"));
    EXPECT_THAT(decoder.complaint(damaged), testing::Not(HasSubstr("later")));
  }
}

TEST_P(Damage, AFlagMustFitItsVersionAndItsCodec) {
  for (const Codec codec : {Codec::octree, Codec::ans}) {
    const Stream valid = fuzz::stream_of(Content::waves, shaped({8, 9, 10}), at(Quality::step, 2, codec));
    Decoder decoder(valid, backend());
    const auto complaint_with = [&](uint8_t version, uint8_t flags) {
      Stream stream = valid;
      stream[4 * size_t(identity_word)] = std::byte(version);
      stream[4 * size_t(blocking_word) + 3] = std::byte(flags);
      fuzz::seal_preamble(stream, api::inspect(valid).records_offset() / 4);
      return decoder.complaint(stream);
    };
    EXPECT_EQ(complaint_with(2, 0), "");
    for (const uint8_t flag : {lapped_flag, components_flag})
      EXPECT_THAT(complaint_with(1, flag), HasSubstr("damaged"));
    // The block of `ans` is not lapped, and `octree` has no lapped transform.
    EXPECT_THAT(complaint_with(2, lapped_flag), HasSubstr("damaged"));
    EXPECT_THAT(complaint_with(2, known_flags + 1), HasSubstr("damaged"));
  }
}

TEST_P(Damage, OnlyALappedStreamHasLappedBlocksAndItHasNoOthers) {
  const Shape shape = shaped({8, 9, 10});
  const Stream unlapped = fuzz::stream_of(Content::waves, shape, at(Quality::step, 0.5, Codec::ans));
  const Stream lapped = fuzz::stream_of(Content::waves, shape, lapped_at(Quality::step, 0.5));
  const auto of_kind = [](const Stream& valid, uint32_t kind) {
    return with_first_body(valid, [&](Body& body) { body[0] = (body[0] & ~15U) | kind; });
  };
  expect_refused(unlapped, of_kind(unlapped, ans::lapped_kind), "damaged");
  for (uint32_t kind = 0; kind < ans::lapped_kind; ++kind)
    expect_refused(lapped, of_kind(lapped, kind), "damaged");
  expect_refused(lapped, of_kind(lapped, ans::last_known_kind + 1), "later Undula");
  expect_refused(lapped,
                 with_first_body(lapped,
                                 [](Body& body) {
                                   body = {ans::constant_kind, 0};
                                 }),
                 "damaged");
  const auto add_offset = [](Body& body) {
    ans::BlockHeader header = ans::header_of(body[0]);
    header.has_offset = 1;
    body[0] = ans::word_of(header);
    body.insert(body.begin() + 1, 0);
  };
  expect_refused(lapped, with_first_body(lapped, add_offset), "damaged");

  // The record has the length and the checksum of a raw block.
  Stream raw = with_first_body(lapped, [&](Body& body) { body.resize(sample_count(shape)); });
  const uint64_t preamble_words = api::inspect(lapped).records_offset() / 4;
  fuzz::put_word(raw, preamble_words - 1, raw_entry);
  fuzz::seal_preamble(raw, preamble_words);
  expect_refused(lapped, raw, "the stream is");  // damaged, or on the GPU truncated
}

TEST_P(Damage, ThePositionsInALappedBlocksListMustRise) {
  const Stream valid = fuzz::stream_of(Content::waves, shaped({4, 4, 4}), lapped_at(Quality::max_error, 0.1));
  // The body is one list of two corrections. Each has 14 low bits of its position, and a payload of one bit.
  const auto listing = [&](uint32_t first, uint32_t second) {
    ans::BlockHeader header = lapped_header(ans::no_lanes);
    header.lists = 1;
    return with_first_body(valid, [&](Body& body) {
      body = {ans::word_of(header), 2 | 1 << 16, 0b11, first | second << 15};
    });
  };
  EXPECT_TRUE(expect_the_oracles_answer(listing(1, 2)));
  expect_refused(valid, listing(2, 2), "damaged");
  expect_refused(valid, listing(2, 1), "damaged");
}

// The plane has two tiles, which are both in the first section.
TEST_P(Damage, FlatGroupsAllowSixteenLanesAndNoSectionWithoutATile) {
  const Stream valid = fuzz::stream_of(Content::waves, shaped({9, 40}), lapped_at(Quality::step, 0.5));
  // States of 0 without half words decode to contexts of 0.
  const auto with = [&](uint32_t log_lanes, uint32_t last_section) {
    return with_first_body(valid, [&](Body& body) {
      body.assign(1 + (1 << log_lanes), 0);
      ans::BlockHeader header = lapped_header(log_lanes);
      header.last_b = last_section;
      body[0] = ans::word_of(header);
    });
  };
  EXPECT_TRUE(expect_the_oracles_answer(with(4, 0)));
  expect_refused(valid, with(5, 0), "damaged");
  expect_refused(valid, with(4, 1), "damaged");
}

// The stream has all the words that its index claims, so only the limit on a record can refuse it.
TEST_P(Damage, ARecordLongerThanAnyCanBeIsRefusedEvenOutsideTheWindow) {
  const Stream valid =
      fuzz::stream_of(Content::noise, shaped({2, 2, 40}), at(Quality::step, 0.5, Codec::octree));
  const Header header = api::inspect(valid);
  const uint64_t preamble_words = header.records_offset() / 4;
  const auto with_last_entry = [&](uint32_t entry) {
    Stream stream = valid;
    stream.resize(valid.size() + size_t(4) * (entry - header.entry(1)));
    fuzz::put_word(stream, preamble_words - 1, header.entry(0) | entry << 16);
    fuzz::seal_preamble(stream, preamble_words);
    return stream;
  };
  Window first_block = whole(header.shape);
  first_block.end[2] = side;
  Decoder decoder(valid, backend(), first_block);
  ASSERT_EQ(decoder.complaint(with_last_entry(max_coded_words)), "");
  for (const uint32_t entry : {max_coded_words + 1, raw_entry - 1U})
    EXPECT_NE(decoder.complaint(with_last_entry(entry)), "") << entry;
}

// Many such states would use up just the words that there are.
TEST_P(Damage, AnRansStateUnderTheFloorIsRefused) {
  for (const Transform transform : {Transform::dct, Transform::lapped}) {
    const Stream valid =
        fuzz::stream_of(Content::noise, shaped({4, 4, 4}), ans_by(transform, Quality::step, 0.5));
    Decoder decoder(valid, backend());
    ASSERT_EQ(decoder.complaint(valid), "");
    for (uint32_t state = 0; state < 1U << 15; state += sized(97, 997)) {
      Stream stream = valid;
      fuzz::put_word(stream, stream.size() / 4 - 1, state);
      ASSERT_THAT(decoder.complaint(fuzz::sealed(stream)), HasSubstr("damaged")) << state;
    }
  }
}

TEST_P(Damage, MutatedStreamsGetTheOraclesAnswer) {
  const uint64_t first = setting("UNDULA_SEED", sized(0, 1000 * GetParam()));
  const uint64_t count = setting("UNDULA_MUTATIONS", sized<uint64_t>(10, 1) * seeds().size());
  uint64_t accepted = 0;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    SCOPED_TRACE("UNDULA_SEED=" + std::to_string(seed));
    accepted += uint64_t(expect_the_oracles_answer(mutated(seeds()[seed % seeds().size()], seed)));
  }
  std::printf("%ju mutated streams, of which %ju still decode\n", count, accepted);
}

TEST_P(Damage, TheFuzzersStreamsGetTheOraclesAnswer) {
  const char* corpus = std::getenv("UNDULA_CORPUS");
  const std::vector<std::string> paths = paths_in(corpus != nullptr ? corpus : "tests/fuzz/kept/stream");
  ASSERT_FALSE(paths.empty()) << "run this from the root of the checkout";
  for (const std::string& path : paths) {
    SCOPED_TRACE(path);
    expect_the_oracles_answer(contents_of(path));
  }
  std::printf("%zu streams\n", paths.size());
}

// A seed that is refused would leave the fuzzer with nothing to change.
TEST(Fuzz, SeedsAreValidAndKeptInputsDoNoHarm) {
  for (const fuzz::Target& target : fuzz::targets) {
    if (target.name == "stream") continue;
    for (const Stream& seed : target.seeds()) EXPECT_NO_THROW(target.run(seed)) << target.name;
    for (const std::string& path : paths_in("tests/fuzz/kept/" + std::string(target.name)))
      EXPECT_NO_THROW(fuzz::try_input(target, contents_of(path))) << path;
  }
}

}  // namespace
}  // namespace undula::reliability

#include "tests/api/support.hpp"

namespace undula::api_test {
namespace {

Stream small_stream() {
  const Shape shape = shaped({9, 10});
  return encoded(shape, wave(shape), at(Quality::step, 0.1));
}

// The preamble of a stream of empty blocks after `lie` has changed it, with a checksum that agrees.
template <class Lie>
Stream lying_head(const Lie& lie) {
  const Shape shape = shaped({40, 40, 40});
  Stream stream = encoded(shape, std::vector<float>(sample_count(shape)), at(Quality::step, 1, Codec::ans));
  std::vector<uint32_t> words(api::inspect(stream).records_offset() / 4);
  std::memcpy(words.data(), stream.data(), 4 * words.size());
  lie(words);
  words[checksum_word] = 0;
  words[checksum_word] = checksum_terms(words.data(), words.size());
  std::memcpy(stream.data(), words.data(), 4 * words.size());
  return stream;
}

template <class Lie>
std::string answer_to(Fault fault, const Lie& lie) {
  return refusal(fault, [&] { api::inspect(lying_head(lie)); });
}

TEST(Header, ChecksumAddsEveryTermAtAnyLengthAndAlignment) {
  std::vector<uint8_t> bytes(4 * 200 + 1);
  std::generate(bytes.begin(), bytes.end(), std::minstd_rand(1));
  uint32_t sum = 0;
  for (uint32_t count = 0; count < 200; ++count) {
    ASSERT_EQ(checksum_terms(&bytes[1], count, 5), sum);
    uint32_t word = 0;
    std::memcpy(&word, &bytes[1 + 4 * count], 4);
    sum += checksum_term(word, 5 + count);
  }
}

TEST(Header, KeepsShapeAndMetadataAndIgnoresWhatFollows) {
  const Shape shape = shaped({1, 40, 1, 33});
  const std::vector<double> samples = wave<double>(shape);
  const std::string note = "seven b";
  api::Plan plan(shape, SampleType::f64, at(Quality::max_error, 0.01));
  Stream stream = plan.encode({.data = samples.data(), .metadata = std::as_bytes(std::span(note))});
  const size_t length = stream.size();
  stream.resize(length + 5, std::byte(0xAB));
  const Header header = api::inspect(stream);
  EXPECT_EQ(shape_text(header.shape), "1x40x1x33");
  EXPECT_EQ(header.stream_bytes, length);
  EXPECT_EQ(header.quantization.bound, 0.01);
  EXPECT_TRUE(std::ranges::equal(header.metadata, std::as_bytes(std::span(note))));
  EXPECT_NEAR(decoded<double>(stream)[5], samples[5], 0.01);
}

TEST(Header, EveryCutIsCalledOne) {
  const Stream stream = small_stream();
  EXPECT_THAT(refusal(Fault::corrupt, [] { api::inspect({}); }), HasSubstr("empty"));
  for (size_t length = 1; length < stream.size(); ++length) {
    const Stream cut(stream.data(), stream.data() + length);
    ASSERT_THAT(refusal(Fault::corrupt, [&] { api::inspect(cut); }), HasSubstr("truncated")) << length;
  }
}

TEST(Header, EveryFlippedBitIsCalledDamage) {
  Stream stream = small_stream();
  for (size_t bit = 0; bit < 8 * stream.size(); ++bit) {
    stream[bit / 8] ^= std::byte(1 << bit % 8);
    ASSERT_THAT([&] { decoded(stream); }, testing::ThrowsMessage<Failure>(HasSubstr("damaged"))) << bit;
    stream[bit / 8] ^= std::byte(1 << bit % 8);
  }
}

TEST(Header, LiesAreRefusedDespiteTheirChecksum) {
  using Words = std::vector<uint32_t>;
  EXPECT_THAT(answer_to(Fault::unsupported, [](Words& words) { words[identity_word] += 2; }),
              HasSubstr("version 3"));
  EXPECT_THAT(answer_to(Fault::corrupt, [](Words& words) { words[shape_word] = 1U << 31; }),
              HasSubstr("truncated"));
  EXPECT_THAT(answer_to(Fault::corrupt, [](Words& words) { words[shape_word + 1] = ~0U; }),
              HasSubstr("2^56"));
  EXPECT_THAT(answer_to(Fault::corrupt, [](Words& words) { words[metadata_bytes_word] = ~0U; }),
              HasSubstr("truncated"));
  EXPECT_THAT(answer_to(Fault::corrupt, [](Words& words) { words.back() = 9000; }), HasSubstr("truncated"));
  EXPECT_THAT(answer_to(Fault::corrupt, [](Words& words) { words.back() = 60000; }), HasSubstr("too long"));
  EXPECT_THAT(answer_to(Fault::corrupt, [](Words& words) { words[step_word + 1] = ~0U; }), HasSubstr("step"));
  EXPECT_THAT(answer_to(Fault::corrupt, [](Words& words) { words[magic_word] = 0; }),
              HasSubstr("not an Undula"));
}

}  // namespace
}  // namespace undula::api_test

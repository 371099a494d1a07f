#include "api/plan.hpp"
#include "core/codecs.hpp"
#include "tests/fast_cpu/cases.hpp"

namespace undula::fast::test {
namespace {

void expect_same_stream(const Case& one, api::Options options) {
  const Array array(one);
  std::vector<std::byte> streams[2];
  std::vector<uint32_t> decoded[2];
  for (int i = 0; i < 2; ++i) {
    options.backend = i == 0 ? api::Backend::cpu : api::Backend::reference;
    options.threads = i == 0 ? 3 : 1;
    api::Plan plan(one.shape(), one.type, options);
    streams[i] = plan.encode({array.field.data});
    const Array output(one, whole(one.shape()));
    plan.decode(streams[i], {output.field.data});
    decoded[i] = output.words;
  }
  EXPECT_TRUE(same(streams[0], streams[1])) << one.name();
  EXPECT_TRUE(same(decoded[0], decoded[1])) << one.name();
}

api::Options options_for(Codec codec, Quality quality, double value) {
  api::Options options;
  options.codec = codec;
  options.quality = quality;
  options.value = value;
  return options;
}

TEST_F(Targets, WriteTheOraclesStreamWithEveryCodec) {
  for (const Case& one :
       {Case{{33, 20, 40}}, Case{{150, 250}, Content::faint}, Case{{33, 33, 9}, Content::gaps}}) {
    for (const CodecRow& row : codec_table()) {
      if (row.codec == Codec::cvx || one.rank() < row.least_rank || one.rank() > row.most_rank) continue;
      SCOPED_TRACE(row.name);
      expect_same_stream(one, options_for(row.codec, Quality::scale, 0.1));
    }
  }
}

TEST_F(Targets, FindTheOraclesStepForAnSnr) {
  for (const Transform transform : {Transform::dct, Transform::best}) {
    api::Options options = options_for(Codec::ans, Quality::snr, 45);
    options.transform = transform;
    expect_same_stream({{33, 20, 40}}, options);
  }
}

TEST_F(Targets, WriteTheOraclesLappedStream) {
  for (const Case& one : {Case{{33, 20, 40}, Content::gaps},
                          Case{{150, 250}, Content::waves, 0.1, SampleType::f64}, Case{{3000}}}) {
    for (const auto& [quality, value] : {std::pair{Quality::step, 0.05},
                                         {Quality::max_error, 0.01},
                                         {Quality::snr, 45},
                                         {Quality::ratio, 8}}) {
      api::Options options = options_for(Codec::ans, quality, value);
      expect_same_stream(one, options);  // the default chooses the transform
      options.transform = Transform::lapped;
      expect_same_stream(one, options);
    }
  }
}

}  // namespace
}  // namespace undula::fast::test

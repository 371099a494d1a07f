#include "core/codecs.hpp"
#include "tests/api/support.hpp"

namespace undula::api_test {
namespace {

Codec chosen(const Shape& shape, Quality quality) {
  return api::resolve(shape, at(quality, 1)).settings.codec;
}

TEST(Options, AutoFollowsQualityAndShape) {
  EXPECT_EQ(chosen(shaped({20, 35, 45}), Quality::scale), Codec::octree);
  EXPECT_EQ(chosen(shaped({3, 60, 60, 60}), Quality::step), Codec::octree);
  EXPECT_EQ(chosen(shaped({8, 8, 8000}), Quality::scale), Codec::ans);
  EXPECT_EQ(chosen(shaped({1000, 8, 8, 8}), Quality::scale), Codec::ans);
  EXPECT_EQ(chosen(shaped({9, 50000}), Quality::scale), Codec::ans);
  EXPECT_EQ(chosen(shaped({33, 33, 33}), Quality::scale), Codec::ans);
  EXPECT_EQ(chosen(shaped({500, 1, 500}), Quality::step), Codec::quadtree);
  EXPECT_EQ(chosen(shaped({7, 40, 40}), Quality::step), Codec::ans);
  EXPECT_EQ(chosen(shaped({100000}), Quality::step), Codec::ans);
  EXPECT_EQ(chosen(shaped({64, 64, 64}), Quality::snr), Codec::ans);
  EXPECT_EQ(chosen(shaped({64, 64}), Quality::max_error), Codec::ans);
}

TEST(Options, TargetsTryBothTransforms) {
  const Shape cube = shaped({64, 64, 64});
  EXPECT_EQ(api::resolve(cube, at(Quality::snr, 40)).settings.transform, Transform::best);
  EXPECT_EQ(api::resolve(cube, at(Quality::step, 1, Codec::ans)).settings.transform, Transform::dct);
}

TEST(Options, ARefusalSaysWhatCan) {
  const auto refused = [](const Shape& shape, const api::Options& options) {
    return refusal(Fault::unsupported, [&] { const api::Plan plan(shape, SampleType::f32, options); });
  };
  EXPECT_THAT(refused(shaped({64, 64}), at(Quality::step, 1, Codec::octree)), HasSubstr("quadtree"));
  EXPECT_THAT(refused(shaped({64, 64, 64}), at(Quality::snr, 40, Codec::octree)), HasSubstr("ans"));
  api::Options options = at(Quality::step, 1, Codec::cvx);
  options.backend = api::Backend::gpu;
  EXPECT_THAT(refused(shaped({64, 64, 64}), options), HasSubstr("cpu"));
}

TEST(Options, RefusesQualitiesThatMeanNothing) {
  for (const double value : {-1.0, 0.0, double(NAN), double(INFINITY)}) {
    EXPECT_THAT(refusal(Fault::argument, [&] { api::resolve(shaped({9}), at(Quality::step, value)); }),
                HasSubstr("step must be"));
  }
}

TEST(Names, IgnoreCaseAndListTheValidOnes) {
  for (const CodecRow& row : codec_table()) EXPECT_EQ(api::parse_codec(api::name_of(row.codec)), row.codec);
  EXPECT_EQ(api::parse_codec("Octree_ANS"), Codec::octree_ans);
  EXPECT_EQ(api::parse_codec("AUTO"), std::nullopt);
  EXPECT_EQ(api::parse_quality("max-error"), Quality::max_error);
  EXPECT_THAT(refusal(Fault::argument, [] { api::parse_backend("cuda"); }),
              HasSubstr("auto, reference, cpu, gpu"));
}

}  // namespace
}  // namespace undula::api_test

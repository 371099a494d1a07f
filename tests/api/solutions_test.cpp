#include "api/solutions.hpp"

#include "tests/api/solution_file.hpp"

namespace undula::api_test {
namespace {

constexpr size_t large_lds = size_t(160) << 10;

std::string entry(const std::string& knobs, int revision = api::kernel_revision) {
  return "architecture=made_up codec=ans size=large revision=" + std::to_string(revision) + " " + knobs +
         "\r\n";
}

gpu::Tuning tuning_for(uint32_t blocks, size_t lds_bytes = large_lds, const gpu::Tuning& wanted = {}) {
  return api::choose_tuning(api::solution_key("made_up", Codec::ans, blocks), lds_bytes, wanted).tuning;
}

TEST(Solutions, AnEntryFillsWhatTheCallerLeavesOpen) {
  const SolutionFile file("\xEF\xBB\xBF" + entry("slab_planes=32  copy_threads=64 # a comment"));
  EXPECT_EQ(tuning_for(4096).copy_threads, 64);
  const gpu::Tuning mixed = tuning_for(4096, large_lds, {.copy_threads = 256});
  EXPECT_EQ(mixed.copy_threads, 256);
  EXPECT_EQ(mixed.slab_planes, 32);
  EXPECT_EQ(tuning_for(64).copy_threads, 0) << "another size class";
  EXPECT_EQ(tuning_for(4096, size_t(64) << 10).copy_threads, 0) << "too little LDS for the entry";
}

TEST(Solutions, StaleAndUnclearEntriesGiveWayToTheDefault) {
  for (const std::string& text :
       {entry("copy_threads=64", api::kernel_revision + 1), entry("copy_threads=65"),
        entry("copy_threads=64 colour=3"), entry("copy_threads=64x"), std::string("=\n=")}) {
    const SolutionFile file(text);
    EXPECT_EQ(tuning_for(4096).copy_threads, 0) << text;
  }
}

}  // namespace
}  // namespace undula::api_test

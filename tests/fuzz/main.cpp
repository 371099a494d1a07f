// The libFuzzer program. UNDULA_FUZZ_TARGET names its target, whose seeds go to the folder UNDULA_FUZZ_SEEDS.
#include <cstdio>
#include <cstdlib>

#include "experiments/config/load.hpp"
#include "experiments/fields/store.hpp"
#include "experiments/runner/job.hpp"
#include "tests/fuzz/targets.hpp"

namespace undula::fuzz {
namespace {

// Planning opens the files that a config names. With no separator left, they all lie in a missing folder.
void confine_paths(experiments::Node& node) {
  if (node.key != "part")
    std::ranges::replace_if(
        node.value, [](char c) { return c == '/' || c == '~'; }, '_');
  for (experiments::Node& child : node.children) confine_paths(child);
}

void try_config(Bytes input) {
  using namespace experiments;
  const std::string folder = "no such folder/";
  const auto fields = std::make_shared<FieldStore>(api::Backend::cpu, 1, folder);
  Job job = {"fuzz", parse_yaml(io::text_of(input), "fuzz"),
             std::make_unique<Context>(Context{api::Backend::cpu, 1, folder, fields, nullptr})};
  if (job.config.type != Node::Type::map) return;
  expand_variables(job.config);
  confine_paths(job.config);
  plan_job(job);
}

// The script adds the project's own configs.
std::vector<File> config_seeds() {
  return {
      file_of("variables: {s: &s [8, 8]}\ndata: &d {formula: noise, shape: $s, window: '1:,-3'}\n"
              "sweep:\n- <<: {codecs: ans}\n  snr: *s\npart: 1/2\n")};
}

Target chosen_target() {
  const char* name = std::getenv("UNDULA_FUZZ_TARGET");
  std::vector<Target> all(std::begin(targets), std::end(targets));
  all.push_back({"config", try_config, config_seeds});
  for (const Target& target : all) {
    if (name != nullptr && target.name == name) return target;
  }
  std::fputs("Set UNDULA_FUZZ_TARGET to one of:", stderr);
  for (const Target& target : all) std::fprintf(stderr, " %s", std::string(target.name).c_str());
  std::fputs("\n", stderr);
  std::exit(2);
}

}  // namespace
}  // namespace undula::fuzz

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names. It looks the first one up at run time.
extern "C" __attribute__((visibility("default"))) int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const undula::fuzz::Target target = undula::fuzz::chosen_target();
  const char* folder = std::getenv("UNDULA_FUZZ_SEEDS");
  if (folder == nullptr) return 0;
  int number = 0;
  for (const undula::fuzz::File& seed : target.seeds())
    undula::io::write_file(std::string(folder) + "/seed-" + std::to_string(++number), seed);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const undula::fuzz::Target target = undula::fuzz::chosen_target();
  try_input(target, std::as_bytes(std::span(data, size)));
  return 0;
}
// NOLINTEND(readability-identifier-naming)

#include "api/solutions.hpp"

#include "core/environment.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>

#include "api/options.hpp"

namespace undula::api {
namespace {

constexpr std::string_view built_in_solutions =
#include "built_in_solutions.inc"
    ;

// A full file for one architecture has about 4 KB.
constexpr size_t max_file_bytes = size_t(1) << 18;

// Removes and gives the text before the first separator.
std::string_view next_part(std::string_view& text, std::string_view separators) {
  const std::string_view part = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(min(part.size() + 1, text.size()));
  return part;
}

bool set_knob(gpu::Tuning& tuning, std::string_view name, std::string_view text) {
  int value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ptr != text.data() + text.size())
    return false;
  const Knob* knob = std::ranges::find(knobs, name, &Knob::name);
  if (knob == std::end(knobs) || (value != 0 && std::ranges::count(knob->choices, value) == 0)) return false;
  tuning.*knob->member = value;
  return true;
}

std::optional<Solution> parse_line(std::string_view line) {
  Solution solution;
  bool current = false;
  while (!line.empty()) {
    std::string_view value = next_part(line, " \t\r");
    if (value.empty()) continue;
    const std::string_view name = next_part(value, "=");
    if (name == "architecture") {
      solution.key.architecture = value;
    } else if (name == "codec") {
      solution.key.codec = value;
    } else if (name == "size") {
      solution.key.size = value;
    } else if (name == "revision") {
      current = value == std::to_string(kernel_revision);
    } else if (!set_knob(solution.tuning, name, value)) {
      return {};
    }
  }
  return current ? std::optional(solution) : std::nullopt;
}

ChosenTuning look_up(const SolutionKey& key, size_t lds_bytes) {
  const std::string path = user_solution_path();
  for (const Solution& solution : read_solutions(path)) {
    if (solution.key == key && fits(solution.tuning, lds_bytes)) return {solution.tuning, "from " + path};
  }
  for (const Solution& solution : parse_solutions(built_in_solutions)) {
    if (solution.key == key && fits(solution.tuning, lds_bytes))
      return {solution.tuning, "built-in solution"};
  }
  return {{}, "untuned defaults"};
}

}  // namespace

SolutionKey solution_key(const std::string& architecture, Codec codec, uint32_t blocks) {
  // A large GPU runs about 256 blocks at once; from eight times that, the tail of a launch stops mattering.
  return {architecture, std::string(name_of(codec)),
          blocks < 256    ? "small"
          : blocks < 2048 ? "medium"
                          : "large"};
}

std::vector<Solution> parse_solutions(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<Solution> solutions;
  while (!text.empty()) {
    std::string_view line = next_part(text, "\n");
    if (const auto solution = parse_line(next_part(line, "#"))) solutions.push_back(*solution);
  }
  return solutions;
}

std::string text_of(const gpu::Tuning& tuning) {
  std::string text;
  for (const Knob& knob : knobs) {
    text.append(text.empty() ? "" : " ").append(knob.name).append("=" + std::to_string(tuning.*knob.member));
  }
  return text;
}

std::string text_of(const Solution& solution) {
  return "architecture=" + solution.key.architecture + " codec=" + solution.key.codec +
         " size=" + solution.key.size + " revision=" + std::to_string(kernel_revision) + " " +
         text_of(solution.tuning);
}

std::string user_solution_path() {
  if (std::string path = environment("UNDULA_SOLUTIONS"); !path.empty()) return path;
  std::string folder = environment("XDG_CONFIG_HOME");
  if (folder.empty() && !environment("HOME").empty()) folder = environment("HOME") + "/.config";
  return folder.empty() ? "" : folder + "/undula/solutions.txt";
}

std::vector<Solution> read_solutions(const std::string& path) {
  std::string text(max_file_bytes, '\0');
  std::FILE* file = std::fopen(path.c_str(), "rb");
  if (file == nullptr) return {};
  text.resize(std::fread(text.data(), 1, text.size(), file));
  std::fclose(file);
  return parse_solutions(text);
}

ChosenTuning choose_tuning(const SolutionKey& key, size_t lds_bytes, const gpu::Tuning& wanted) {
  ChosenTuning chosen = look_up(key, lds_bytes);
  gpu::Tuning merged = wanted;
  for (const Knob& knob : knobs) {
    if (wanted.*knob.member == 0) merged.*knob.member = chosen.tuning.*knob.member;
  }
  chosen.tuning = merged;
  return chosen;
}

}  // namespace undula::api

#include "cli/window.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "io/complex.hpp"
#include "io/stored_survey.hpp"
#include "io/text.hpp"

namespace undula::cli {
namespace {

// The window of a complex array is typed in that array's own axes, and holds both parts.
Window typed_window(const Word& word, const Header& header) {
  Window window = whole(header.shape);
  if (!word) return window;
  const Shape shape = io::own_shape(header.shape, header.metadata);
  const Window typed = io::parse_window(*word, shape);
  std::copy_n(typed.begin, shape.axes, window.begin);
  std::copy_n(typed.end, shape.axes, window.end);
  return window;
}

// `name` is "inline" or "crossline".
void narrow_to_lines(Window& window, const io::SurveyAxis& lines, const std::string& name,
                     const std::string& word) {
  const std::vector<int32_t>& numbers = lines.numbers;
  if (window.begin[lines.axis] != 0 || window.end[lines.axis] != numbers.size()) {
    throw Failure(Fault::argument, "--window and --" + name + " both cut axis " + std::to_string(lines.axis));
  }
  const auto [lowest, highest] = std::ranges::minmax(numbers);
  const io::LineRange range = io::parse_line_range(word, {lowest, highest});
  const auto is_wanted = [&](int32_t number) { return number >= range.first && number <= range.last; };
  const auto begin = std::ranges::find_if(numbers, is_wanted);
  if (begin == numbers.end() || range.first < lowest || range.last > highest) {
    throw Failure(Fault::argument, "--" + name + " " + io::cited(word) + " is not among the survey's " +
                                       std::to_string(numbers.size()) + " " + name + "s, which run from " +
                                       std::to_string(lowest) + " to " + std::to_string(highest));
  }
  window.begin[lines.axis] = uint64_t(begin - numbers.begin());
  window.end[lines.axis] = uint64_t(std::find_if_not(begin, numbers.end(), is_wanted) - numbers.begin());
}

}  // namespace

Window chosen_window(const Arguments& arguments, const Header& header) {
  Window window = typed_window(arguments.window, header);
  if (!arguments.inlines && !arguments.crosslines) return window;
  const std::optional<io::SurveyLines> survey = io::stored_lines(header.shape, header.metadata);
  if (!survey) {
    throw Failure(
        Fault::argument,
        arguments.input + " has no inlines or crosslines; use --window, or compress the survey with --grid");
  }
  if (arguments.inlines) narrow_to_lines(window, survey->inlines, "inline", *arguments.inlines);
  if (arguments.crosslines) narrow_to_lines(window, survey->crosslines, "crossline", *arguments.crosslines);
  return window;
}

}  // namespace undula::cli

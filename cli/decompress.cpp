#include <algorithm>

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/store_file.hpp"
#include "cli/streams.hpp"
#include "core/failure.hpp"
#include "io/complex.hpp"
#include "io/text.hpp"

namespace undula::cli {
namespace {

// The window of a complex array is typed in that array's own axes, and holds both parts.
Window chosen_window(const Arguments& arguments, const Header& header) {
  Window window = whole(header.shape);
  if (!arguments.window) return window;
  const Shape shape = io::own_shape(header.shape, header.metadata);
  const Window typed = io::parse_window(*arguments.window, shape);
  std::copy_n(typed.begin, shape.axes, window.begin);
  std::copy_n(typed.end, shape.axes, window.end);
  return window;
}

}  // namespace

void decompress(const Arguments& arguments) {
  const api::Options options = machine_options(arguments);
  io::refuse_same_file(arguments.input, arguments.output);
  check_output_name(arguments.output);
  if (names_a_stream(arguments.output)) {
    throw Failure(Fault::argument,
                  arguments.output + " is named like a stream; write .npy, .rsf, .sgy or raw");
  }
  if (holds_a_store(arguments.input)) return decompress_store(arguments);
  const StreamFile stream(arguments.input);
  const Header& header = stream.header();
  const Window window = chosen_window(arguments, header);
  io::ArrayOutput output(arguments.output, {header.shape, window, header.type, header.metadata});
  Meter meter;
  stream.decode(options, window, output.samples(), output.storage(), meter);
  output.commit(meter.report("writing"));
}

}  // namespace undula::cli

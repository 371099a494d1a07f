#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/store_file.hpp"
#include "cli/streams.hpp"
#include "cli/window.hpp"
#include "core/failure.hpp"

namespace undula::cli {

void decompress(const Arguments& arguments) {
  const api::Options options = machine_options(arguments);
  io::refuse_same_file(arguments.input, arguments.output);
  check_output_name(arguments.output);
  if (names_a_stream(arguments.output)) {
    throw Failure(Fault::argument,
                  arguments.output + " is named like a stream; write .npy, .rsf, .sgy or raw");
  }
  if (holds_a_stream(arguments.output)) {
    throw Failure(
        Fault::argument,
        arguments.output +
            " holds a stream, and would be replaced by an array; remove it first, if that is meant");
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

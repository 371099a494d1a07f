#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/salvage.hpp"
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
  if (holds_a_store(arguments.input)) {
    require(!arguments.salvage && !arguments.inlines && !arguments.crosslines,
            arguments.input + " is a snapshot store, whose snapshots only --window chooses");
    return decompress_store(arguments);
  }
  if (arguments.salvage) return salvage(arguments);
  const StreamFile stream(arguments.input);
  const Window window = chosen_window(arguments, stream.header());
  io::ArrayOutput output(arguments.output, stream.contents(window));
  Meter meter;
  stream.decode(options, window, output.samples(), output.storage(), meter);
  output.commit(meter.report("writing"));
}

}  // namespace undula::cli

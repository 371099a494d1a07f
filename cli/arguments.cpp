#include "cli/arguments.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/commands.hpp"
#include "core/codecs.hpp"
#include "core/failure.hpp"

namespace undula::cli {
namespace {

class Command {
 public:
  Command(CLI::App& program, Arguments& arguments, const char* name, void (*function)(const Arguments&),
          const char* description)
      : app_(program.add_subcommand(name, description)), arguments_(arguments) {
    app_->callback([&arguments, function] { arguments.command = function; });
  }

  Command& path(const char* name, std::string& value, const char* help) {
    app_->add_option(name, value, help)->required()->type_name("");
    return *this;
  }

  Command& option(const char* names, Word& word, const char* type, const std::string& help,
                  const char* group = "Options") {
    const auto store = [&word](const std::string& value) { word = value; };
    app_->add_option_function<std::string>(names, store, help)->type_name(type)->group(group);
    return *this;
  }

  Command& encoder_options() {
    const char* quality = "Quality (exactly one)";
    option("--snr", arguments_.snr, "DB", "Signal-to-noise ratio of at least DB", quality);
    option("--max-error,--max_error", arguments_.max_error, "E",
           "No sample off by more than E; 0 is lossless", quality);
    option("--ratio", arguments_.ratio, "R", "The best quality that takes at most 1/R of the samples' bytes",
           quality);
    option("--scale", arguments_.scale, "S", "A step of S times the RMS of the input", quality);
    option("--step", arguments_.step, "D", "An absolute step", quality);
    std::string codecs = "auto";
    for (const CodecRow& row : codec_table()) codecs.append(", ").append(row.name);
    option("--codec", arguments_.codec, "NAME", codecs);
    option("--transform", arguments_.transform, "NAME", "For ans: auto, dct, wavelet, best or lapped");
    option("--block", arguments_.block, "SIDES", "For cvx: block sides, as in 32 or 8,64,64");
    app_->add_flag("--local-rms,--local_rms", arguments_.local_rms, "For cvx: scale by each block's own RMS");
    return input_options().machine_options();
  }

  Command& input_options() {
    option("--shape", arguments_.shape, "SHAPE", "Of a raw file, slowest axis first, as in 64,128,128");
    option("--dtype", arguments_.dtype, "TYPE", "Of a raw file: f32 (the default) or f64");
    option("--missing", arguments_.missing, "V",
           "The marker of missing samples, which returns exactly and is no signal");
    return option("--sample-format,--sample_format", arguments_.sample_format, "FORMAT",
                  "Of a SEG-Y file whose header is wrong: ibm, ieee or a format code");
  }

  Command& grid_options() {
    app_->add_flag("--grid", arguments_.grid,
                   "Place the traces of a survey in a volume by their line numbers");
    option("--inline-byte,--inline_byte", arguments_.inline_byte, "BYTE",
           "Where a trace header has the inline number, as in 189; implies --grid");
    return option("--crossline-byte,--crossline_byte", arguments_.crossline_byte, "BYTE",
                  "The same for the crossline number");
  }

  Command& machine_options() {
    option("--backend", arguments_.backend, "NAME", "auto, reference, cpu or gpu");
    return option("--threads", arguments_.threads, "N", "The default is what OpenMP offers");
  }

  Command& salvage_option() {
    app_->add_flag("--salvage", arguments_.salvage,
                   "Write what can be verified of a damaged stream, and NaN elsewhere");
    return *this;
  }

  Command& json_option() {
    app_->add_flag("--json", arguments_.json, "Print one JSON object");
    return *this;
  }

  Command& run_options() {
    app_->add_option("CONFIG", arguments_.configs, "YAML files, or names of packaged configs")
        ->required()
        ->type_name("");
    option("--out", arguments_.out, "DIR", "The folder for results; the default is results");
    app_->add_option("--set", arguments_.assignments, "Override a key of the configs; may be repeated")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    return machine_options();
  }

  Command& report_options() {
    app_->add_option("FOLDER", arguments_.folders, "Folders of results; runs of one config are overlaid")
        ->required()
        ->type_name("");
    option("--out", arguments_.out, "DIR",
           "The folder for the report and its figures; the default is report");
    option("--formats", arguments_.formats, "LIST", "Of the figures' files, as in pdf,svg,png");
    return option("--width", arguments_.width, "WIDTH", "Of the figures, as in 85mm or 7in");
  }

 private:
  CLI::App* app_;
  Arguments& arguments_;
};

void add_commands(CLI::App& program, Arguments& arguments) {
  const char* array_help = "An array: .npy, .rsf, .sgy, .segy, .su, or else raw";
  const char* stream_help = "A stream: .und, or .cvx for CvxCompress's format";
  Command(program, arguments, "compress", compress, "Compress an array to a stream")
      .path("IN", arguments.input, array_help)
      .path("OUT", arguments.output, stream_help)
      .encoder_options()
      .grid_options();
  Command(program, arguments, "decompress", decompress, "Decompress a stream, or a window of it")
      .path("IN", arguments.input, stream_help)
      .path("OUT", arguments.output, array_help)
      .option("--window", arguments.window, "RANGES", "Slowest axis first, as in 0:32,:,10:50")
      .option("--inline", arguments.inlines, "LINES",
              "Of a survey, by number: 120, or 100:140 with both ends")
      .option("--crossline", arguments.crosslines, "LINES", "The same for crosslines")
      .salvage_option()
      .machine_options();
  Command(program, arguments, "info", info, "Describe a stream")
      .path("STREAM", arguments.input, stream_help)
      .json_option();
  Command(program, arguments, "compare", compare, "Measure how far B is from A")
      .path("A", arguments.input, "The original: an array or a stream")
      .path("B", arguments.other, "An array or a stream")
      .input_options()
      .grid_options()
      .json_option();
  Command(program, arguments, "bench", bench, "Measure ratio, error and speed on an array")
      .path("IN", arguments.input, array_help)
      .encoder_options()
      .json_option();
  Command(program, arguments, "run", run, "Run experiments").run_options();
  Command(program, arguments, "report", report, "Draw the figures of finished experiments").report_options();
  Command(program, arguments, "tune", tune, "Time the kernels on this GPU and keep the fastest choices");
}

}  // namespace

Arguments parse_arguments(int count, const char* const* words) {
  Arguments arguments;
  CLI::App program("Lossy compression of seismic wavefields and other arrays of floats.", "undula");
  program.require_subcommand(0, 1);
  program.set_version_flag("--version", "undula " UNDULA_PROGRAM_VERSION);
  add_commands(program, arguments);
  try {
    program.parse(count, words);
  } catch (const CLI::Success& request) {
    program.exit(request);
    return {};
  } catch (const CLI::ParseError& error) {
    const auto chosen = program.get_subcommands();
    const std::string command = chosen.empty() ? "" : chosen.front()->get_name() + " ";
    throw Failure(Fault::argument, std::string(error.what()) + "; see undula " + command + "--help");
  }
  if (arguments.command == nullptr)
    throw Failure(Fault::argument, "a command is needed\n\n" + program.help());
  return arguments;
}

}  // namespace undula::cli

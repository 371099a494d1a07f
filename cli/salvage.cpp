#include "cli/salvage.hpp"

#include <algorithm>

#include "api/damage.hpp"
#include "api/restoration.hpp"
#include "cli/options.hpp"
#include "cli/streams.hpp"
#include "cli/window.hpp"
#include "core/failure.hpp"
#include "io/complex.hpp"

namespace undula::cli {
namespace {

StreamFile without_blocks(const StreamFile& stream, const std::string& name,
                          const std::vector<uint32_t>& blocks) {
  io::Mapping copy = io::Mapping::scratch(stream.file().bytes().size());
  io::PageReleaser read(&stream.file());
  io::PageReleaser written(&copy);
  api::write_without(stream.header(), stream.file().bytes(), blocks, [&](uint64_t offset, Bytes bytes) {
    std::ranges::copy(bytes, copy.writable() + offset);
    read.passed(bytes.size());
    written.passed(bytes.size());
  });
  return {name, std::move(copy)};
}

// `box` lies in `window`, whose samples the output holds.
template <class Sample>
void blank(const Window& box, const Window& window, int axes, const io::ArrayOutput& output) {
  const api::Strides strides = api::packed_strides(shape_of(window, axes));
  auto* first = static_cast<Sample*>(output.samples());
  for (int axis = 0; axis < axes; ++axis)
    first += int64_t(box.begin[axis] - window.begin[axis]) * strides[axis];
  const api::View view = {axes, box, first, strides.data(),
                          [&](double /*done*/) { output.storage().release(); }};
  api::for_each_row<Sample>(view, [](const api::Row<Sample>& row) {
    for (uint64_t i = 0; i < row.length; ++i) row.set(i, std::numeric_limits<Sample>::quiet_NaN());
  });
  output.storage().release();
}

}  // namespace

void salvage(const Arguments& arguments) {
  const api::Options options = machine_options(arguments);
  const StreamFile stream(arguments.input, StreamFile::may_be_cut);
  const Header& header = stream.header();
  if (header.codec == Codec::cvx)
    throw Failure(Fault::argument, "a cvx stream has no checksums, so --salvage can verify nothing in it");
  const Window window = chosen_window(arguments, header);
  const int axes = header.shape.axes;
  io::ArrayOutput output(arguments.output, stream.contents(window));
  Meter meter;
  const std::vector<uint32_t> blocks =
      api::damaged_blocks(header, stream.file().bytes(), meter.progress({&stream.file()}));
  without_blocks(stream, arguments.input, blocks)
      .decode(options, window, output.samples(), output.storage(), meter);

  std::string lost;
  for (const Window& box : api::samples_of_blocks(header, blocks)) {
    const std::optional<Window> part = common_part(box, window, axes);
    if (!part) continue;
    (header.type == SampleType::f32 ? blank<float> : blank<double>)(*part, window, axes, output);
    lost += "\n  [" + window_text(*part, io::own_shape(header.shape, header.metadata).axes) + "]";
  }
  output.commit(meter.report("writing"));
  if (lost.empty()) return;
  const bool is_cut = stream.file().bytes().size() < header.stream_bytes;
  const bool has_nan = !io::holds_traces(io::format_of(arguments.output));
  throw Failure(Fault::corrupt, arguments.input + " is " + (is_cut ? "truncated" : "damaged") + "; " +
                                    arguments.output + " has all that could be verified, and NaN" +
                                    (has_nan ? "" : " (or 0, if its format has none)") +
                                    " for these lost samples of the whole array:" + lost);
}

}  // namespace undula::cli

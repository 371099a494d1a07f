#include "cli/store_file.hpp"

#include <algorithm>

#include "api/store/store.hpp"
#include "cli/meter.hpp"
#include "cli/options.hpp"
#include "cli/record.hpp"
#include "io/array.hpp"
#include "io/text.hpp"

namespace undula::cli {

bool holds_a_store(const std::string& path) { return store::File::starts_like_a_store(path); }

void describe_store(const Arguments& arguments) {
  std::vector<store::Filed> found;
  const store::File file(arguments.input, found);
  const store::Description& description = file.description();
  const uint64_t snapshots = found.empty() ? 0 : found.back().entry.end();
  uint64_t bytes = store::record_header_bytes, listed = 0;
  for (const store::Filed& filed : found) {
    bytes += filed.entry.record_bytes();
    listed += filed.entry.count;
  }
  Record record;
  record.shape("shape", description.stream_shape(snapshots))
      .text("dtype", api::name_of(description.type))
      .text("codec", api::name_of(description.codec));
  if (description.budget > 0) {
    record.count("budget", description.budget);
  } else {
    record.number(std::string(api::name_of(description.quality)).c_str(), description.value);
  }
  record.number("ratio", double(listed) * double(description.snapshot_bytes()) / double(bytes))
      .count("stream_bytes", bytes)
      .count("snapshots", snapshots)
      .count("lost_snapshots", snapshots - listed)
      .print(arguments.json);
}

void decompress_store(const Arguments& arguments) {
  store::Store store({.coding = machine_options(arguments), .path = arguments.input});
  const store::Description& description = store.description();
  const Shape shape = description.stream_shape(store.size());
  const Window window = arguments.window ? io::parse_window(*arguments.window, shape) : whole(shape);
  Window part;
  std::copy_n(window.begin + 1, description.shape.axes, part.begin);
  std::copy_n(window.end + 1, description.shape.axes, part.end);
  const uint64_t part_bytes =
      sample_count(shape_of(part, description.shape.axes)) * sample_bytes(description.type);

  io::ArrayOutput output(arguments.output, {shape, window, description.type, {}});
  Meter meter;
  const io::Report report = meter.report("decoding");
  const uint64_t count = window.end[0] - window.begin[0];
  for (uint64_t done = 0; done < count; ++done) {
    store.read(window.begin[0] + done,
               {.data = static_cast<std::byte*>(output.samples()) + done * part_bytes}, part);
    output.storage().release();
    if (report) report(double(done + 1) / double(count));
  }
  output.commit(meter.report("writing"));
}

}  // namespace undula::cli

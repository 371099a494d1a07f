#include "experiments/sweep/details.hpp"

#include <cstring>

#include "experiments/metrics/differences.hpp"
#include "experiments/metrics/profiles.hpp"
#include "experiments/peers/own_coder.hpp"
#include "reference_cpu/published/coders.hpp"

namespace undula::experiments {
namespace {

Array on_host_as_f32(const Array& array) {
  return packed(array.type == SampleType::f32 ? array : gathered(array, array.shape, SampleType::f32), false);
}

// The section of a snapshot has a place in its model, which figures show in metres.
void locate_in_model(const Source& source, Row& labels) {
  const Shape shape = source.shape();
  const int last = shape.axes - 1;
  if (source.origin.type != Origin::Type::snapshot || shape.extent[0] == 1 || shape.extent[last] == 1) return;
  const double cell = source.origin.simulation.setup.cell;
  const Window window = source.window.value_or(whole(shape));
  labels.set("top_m", cell * (double(window.begin[0]) + std::stod(labels.get("first_row"))));
  labels.set("left_m", cell * (double(window.begin[last]) + std::stod(labels.get("first_column"))));
  labels.set("pixel_m", cell);
}

void add_slices(const Source& source, const Array& input, const Array& decoded,
                std::vector<Attachment>& attachments) {
  Attachment original = central_slice(input), error = central_slice(decoded);
  for (size_t i = 0; i < error.values.size(); ++i) error.values[i] -= original.values[i];
  locate_in_model(source, original.labels);
  original.name = "slice";
  error.name = "error_slice";
  attachments.insert(attachments.end(), {original, error});
}

// The published layouts give a block of zeros a size, which `payload_bytes` counts and our container does not
// store: that is `unstored_bytes`.
void describe_published_bytes(const Header& header, Bytes stream, Row& row) {
  const Grid grid = make_grid(header.shape, header.blocking());
  const std::vector<Bytes> bodies = bodies_of(stream);
  uint64_t fixed = 0, significance = 0, values = 0;
#pragma omp parallel for schedule(dynamic, 16) reduction(+ : fixed, significance, values)
  for (uint32_t block = 0; block < header.blocks; ++block) {
    if (header.entry(block) == raw_entry) values += bodies[block].size();
    if (header.entry(block) == raw_entry || header.entry(block) == empty_entry) continue;
    std::vector<uint32_t> words(bodies[block].size() / 4);
    std::memcpy(words.data(), bodies[block].data(), bodies[block].size());
    const auto parts =
        reference::break_down(header.codec, slice_count(grid, place_of(grid, block)), words, header.rank);
    fixed += parts.fixed;
    significance += parts.significance;
    values += parts.values;
  }
  row.set("index_bytes", double(stream.size() - fixed - significance - values))
      .set("fixed_bytes", double(fixed));
  row.set("significance_bytes", double(significance)).set("value_bytes", double(values));
  row.set("unstored_bytes", double(header.payload_bytes) - double(fixed + significance + values));
}

}  // namespace

void describe_bytes(Coder& coder, Row& row) {
  auto* own = dynamic_cast<OwnCoder*>(&coder);
  if (own == nullptr) return;
  const std::vector<std::byte> stream = own->copy_stream();
  const Header header = api::inspect(stream);
  if (header.codec <= Codec::quadtree) {
    describe_published_bytes(header, stream, row);
  } else {
    row.set("index_bytes", double(stream.size()) - double(header.payload_bytes))
        .set("coded_bytes", double(header.payload_bytes));
  }
}

std::vector<Attachment> attachments_of(const Point& point, const Array& input, const Measurement& result) {
  std::vector<Attachment> attachments;
  if (point.details.slices) add_slices(*point.source, input, result.decoded, attachments);
  if (point.details.histogram || point.details.spectrum) {
    const Array original = on_host_as_f32(input), decoded = on_host_as_f32(result.decoded);
    const double rms_error = result.errors.relative_error() * result.errors.rms();
    if (point.details.histogram) attachments.push_back(error_histogram(original, decoded, rms_error));
    if (point.details.spectrum) {
      const auto [signal, error] = spectra(original, decoded);
      attachments.insert(attachments.end(), {signal, error, seam_profile(original, decoded)});
    }
  }
  // The attachments of the original are the same for every coder, and the record keeps one of each.
  for (Attachment& attachment : attachments) {
    const bool of_original = attachment.name == "slice" || attachment.name == "spectrum";
    attachment.labels.set(of_original ? Row().set("data", point.source->name) : point.labels);
  }
  return attachments;
}

}  // namespace undula::experiments

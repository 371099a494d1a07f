// zfp, SZ3 and SPERR, as the filters of the hdf5plugin package. hdf5_filters.py describes the protocol.
#include "experiments/peers/peers.hpp"
#include "io/text.hpp"

namespace undula::experiments {
namespace {

class Filter : public Coder {
 public:
  Filter(Method method, const Python& process) : method_(std::move(method)), process_(process) {}

  void encode(const Array& input) override {
    const std::string request = "encode " + method_.codec + " " + io::number_text(method_.options.value) +
                                " " + std::string(api::name_of(input.type)) + " " + shape_text(input.shape) +
                                "\n";
    require(process_.send(request.data(), request.size()) && process_.send(input.data, input.bytes()));
    read_answer();
  }

  void decode(const Array& output) override {
    const std::string_view request = "decode\n";
    require(process_.send(request.data(), request.size()));
    read_answer();
    require(process_.receive(output.data, output.bytes()));
  }

  uint64_t stream_bytes() override { return bytes_; }
  std::optional<double> own_seconds() const override { return seconds_; }

 private:
  void require(bool reached) const {
    if (!reached) throw Failure(Fault::io, "the Python process that runs " + method_.codec + " has ended");
  }

  void read_answer() {
    const std::string answer = process_.receive_line().value_or("");
    require(!answer.empty());
    const size_t space = answer.find(' ');
    const auto bytes = io::to_count(answer.substr(0, space));
    if (!bytes) throw Failure(Fault::unsupported, method_.codec + " " + answer);
    bytes_ = *bytes;
    seconds_ = io::to_number(answer.substr(space + 1));
  }

  Method method_;
  const Python& process_;
  uint64_t bytes_ = 0;
  std::optional<double> seconds_;
};

}  // namespace

std::unique_ptr<Coder> make_hdf5_filter(const Method& method, const Array& /*layout*/, Peers& peers) {
  return std::make_unique<Filter>(method, peers.filters());
}

}  // namespace undula::experiments

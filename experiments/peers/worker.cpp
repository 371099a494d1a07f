#include "experiments/peers/worker.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "experiments/peers/peers.hpp"
#include "io/text.hpp"

namespace undula::experiments {
namespace {

class WorkerCoder : public Coder {
 public:
  WorkerCoder(Worker& worker, double setting) : worker_(worker), setting_(setting) {}

  void encode(const Array& input) override { last_ = worker_.encode(input, setting_); }
  void decode(const Array& output) override { last_ = worker_.decode(output); }
  uint64_t stream_bytes() override { return last_.stream_bytes; }
  std::optional<double> own_seconds() const override { return last_.seconds; }

 private:
  Worker& worker_;
  double setting_;
  Worker::Answer last_;
};

std::string how_it_ended(int status) {
  if (WIFSIGNALED(status)) return std::string("crashed: ") + strsignal(WTERMSIG(status));
  return "ended its process, with the status " + std::to_string(WEXITSTATUS(status));
}

}  // namespace

void Worker::start() {
  std::vector<std::string> words = {"-c", bundled_source("worker")};
  words.insert(words.end(), arguments_.begin(), arguments_.end());
  process_ = std::make_unique<PythonProcess>(words, true);
  // Python itself may be slow to start on a cluster, however short the peer's timeout is.
  constexpr double least_seconds_to_start = 60;
  process_->set_deadline(std::max(timeout_, least_seconds_to_start));
  if (process_->started() && process_->receive_line() == "ready") return;
  process_.reset();
  throw Absent{"needs a Python with " + packages_ + ", as python3 or in UNDULA_PYTHON"};
}

// After a failed transfer the two sides are out of step, so the process is stopped and the next call starts
// another.
void Worker::require(bool transferred) {
  if (transferred) return;
  const bool overdue = process_->is_overdue();
  const int status = process_->stop();
  process_.reset();
  if (!overdue) throw Failure(Fault::io, name_ + " " + how_it_ended(status));
  throw Failure(Fault::io, name_ + " gave no answer in " + io::number_text(timeout_) + " s; peers." + name_ +
                               ".timeout allows more");
}

void Worker::send(const std::string& request) {
  if (!process_) start();
  process_->set_deadline(timeout_);
  const std::string line = request + "\n";
  require(process_->send(line.data(), line.size()));
}

Worker::Answer Worker::receive_answer() {
  const std::optional<std::string> line = process_->receive_line();
  require(line.has_value());
  std::istringstream words(*line);
  std::string status, reason;
  Answer answer;
  if (words >> status && status == "ok" && words >> answer.stream_bytes >> answer.seconds) return answer;
  std::getline(words, reason);
  if (status == "absent") throw Absent{name_ + reason};
  if (status == "unsupported") throw Failure(Fault::unsupported, name_ + reason);
  // A peer that failed may have been left in any state.
  process_.reset();
  throw Failure(Fault::io, name_ + reason);
}

Worker::Answer Worker::encode(const Array& input, double setting) {
  send("encode " + io::number_text(setting) + " " + std::string(api::name_of(input.type)) + " " +
       shape_text(input.shape));
  require(process_->send(input.data, input.bytes()));
  return receive_answer();
}

Worker::Answer Worker::decode(const Array& output) {
  send("decode");
  const Answer answer = receive_answer();
  require(process_->receive(output.data, output.bytes()));
  return answer;
}

std::unique_ptr<Coder> make_worker_coder(const Method& method, const Array& /*layout*/, Peers& peers) {
  return std::make_unique<WorkerCoder>(*peers.find(method.codec)->worker, method.options.value);
}

}  // namespace undula::experiments

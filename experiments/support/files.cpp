#include "experiments/support/files.hpp"

#include <algorithm>
#include <filesystem>

#include "core/environment.hpp"
#include "core/failure.hpp"
#include "experiments/support/machine.hpp"
#include "io/file.hpp"

namespace undula::experiments {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> configs_in(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const std::string extension = io::extension_of(entry.path());
    if (extension == ".yaml" || extension == ".yml") paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

}  // namespace

std::string home_folder() {
  std::error_code error;
  const fs::path prefix = fs::read_symlink(own_program, error).parent_path().parent_path();
  for (const fs::path& folder : {prefix / "share/undula", prefix.parent_path(), fs::path(source_folder())}) {
    if (fs::exists(folder / "configs/validate.yaml", error)) return environment("UNDULA_HOME", folder);
  }
  return environment("UNDULA_HOME", ".");
}

std::vector<std::string> find_configs(const std::string& name) {
  const std::string home = home_folder() + "/";
  std::error_code error;
  // A folder of the user's that has no configs, such as one of results, does not hide a config of its name.
  for (const std::string& path : {name, home + "configs/" + name, home + name}) {
    if (name.empty()) break;
    if (fs::is_regular_file(path, error)) return {path};
    if (fs::is_regular_file(path + ".yaml", error)) return {path + ".yaml"};
    if (auto paths = configs_in(path); !paths.empty()) return paths;
  }
  throw Failure(Fault::io, "there is no config " + name + ", here or in " + home + "configs");
}

std::string stem_of(const std::string& path) { return fs::path(path).stem(); }

std::string path_from(const std::string& folder, const std::string& path) {
  if (path.starts_with("~/")) return environment("HOME", "~") + path.substr(1);
  return path.starts_with('/') ? path : folder + path;
}

void make_folder(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw Failure(Fault::io, "cannot make the folder " + path + ": " + error.message());
}

std::string stamp_of(const std::string& path) {
  std::error_code error;
  return std::to_string(fs::file_size(path, error)) + "@" +
         std::to_string(fs::last_write_time(path, error).time_since_epoch().count());
}

}  // namespace undula::experiments

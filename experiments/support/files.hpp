// Where the runner finds and keeps things.
#pragma once

#include <string>
#include <vector>

namespace undula::experiments {

// Returns the folder that holds configs/ and analysis/: $UNDULA_HOME, the installed one, or the source tree.
std::string home_folder();

// The name is a file or a folder of YAML files, either the user's or among the configs that come with the
// program.
std::vector<std::string> find_configs(const std::string& name);

// Returns the file's name without folder and extension.
std::string stem_of(const std::string& path);
// Returns `path` as seen from `folder`, which is empty or ends in a slash.
std::string path_from(const std::string& folder, const std::string& path);
void make_folder(const std::string& path);
// Returns a text that changes whenever the file does.
std::string stamp_of(const std::string& path);

}  // namespace undula::experiments

# Writes `output`, which defines what support/machine.hpp and peers/worker.hpp leave to the build.
set(commit "")
if(EXISTS ${source}/.git)
  execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=* WORKING_DIRECTORY ${source}
                  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
file(GLOB modules ${source}/experiments/peers/python/*.py)
foreach(module ${modules})
  get_filename_component(name ${module} NAME_WE)
  file(READ ${module} text)
  string(APPEND cases "  if (module == \"${name}\") return R\"text(${text})text\";\n")
endforeach()
file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [=[
#include <string_view>
namespace undula::experiments {
const char* source_commit() { return "@commit@"; }
const char* source_folder() { return R"text(@source@)text"; }
const char* compilers() { return "@compilers@"; }
const char* bundled_source(std::string_view module) {
@cases@  return "";
}
}  // namespace undula::experiments
]=])

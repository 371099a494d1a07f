# Writes `output`, which defines what support/machine.hpp and peers/peers.hpp leave to the build.
set(commit "")
if(EXISTS ${source}/.git)
  execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=* WORKING_DIRECTORY ${source}
                  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
file(READ ${source}/experiments/peers/hdf5_filters.py program)
file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [=[
namespace undula::experiments {
const char* source_commit() { return "@commit@"; }
const char* source_folder() { return R"text(@source@)text"; }
const char* compilers() { return "@compilers@"; }
const char* hdf5_filters_program() { return R"text(@program@)text"; }
}  // namespace undula::experiments
]=])

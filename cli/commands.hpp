// The commands of the program. Each throws a Failure or does its whole job.
#pragma once

#include "cli/arguments.hpp"

namespace undula::cli {

void compress(const Arguments& arguments);
void decompress(const Arguments& arguments);
void info(const Arguments& arguments);
void compare(const Arguments& arguments);
void bench(const Arguments& arguments);
void run(const Arguments& arguments);
void report(const Arguments& arguments);
void tune(const Arguments& arguments);

}  // namespace undula::cli

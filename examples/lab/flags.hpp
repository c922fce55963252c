#pragma once

#include <string>
#include <vector>

#include "common/lab/options.hpp"

namespace lab {

/// Throws a `std::runtime_error` that names the flag at fault.
Options parse_options(std::vector<std::string> words);

}  // namespace lab

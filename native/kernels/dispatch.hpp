// The choice of an instruction set for all kernels. It starts as the fastest.
#pragma once

#include <string>
#include <vector>

namespace hexzero {

// The sets that this processor runs, fastest first. The last is "portable".
std::vector<std::string> kernel_names();
void use_kernels(const std::string& name);
const char* kernel_name();

}  // namespace hexzero

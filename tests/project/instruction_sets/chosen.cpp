// Prints the kernel set that tokendraw::dispatch chooses, once it has run.

#include <cstdio>
#include <vector>

#include "tokendraw/core/softmax.hpp"

int main() {
  std::vector<float> row(1000);
  row[777] = 1;
  tokendraw::softmax(row, row);
  if (tokendraw::argmax(row) != 777) return 1;
  std::puts(tokendraw::default_kernels().name.data());
}

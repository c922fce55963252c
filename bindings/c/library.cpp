// The calls that take no handle.

#include "tokendraw/c.h"
#include "tokendraw/simd/default_kernels.hpp"

const char* tokendraw_version() { return TOKENDRAW_VERSION; }

// The names of kernels are string literals, so a zero byte follows them.
const char* tokendraw_kernels() { return tokendraw::default_kernels().name.data(); }

void tokendraw_buffer_free(tokendraw_buffer* buffer) {
  if (buffer == nullptr) return;
  delete[] buffer->data;
  *buffer = {};
}

#pragma once

// An entry point is a public function that leads to much code. Its header declares it, and a file
// in an `implementation` folder defines it. From headers alone, the header includes that file and
// the definition is inline. In compiled mode only <tokendraw/implementation.hpp> includes it.

#ifdef TOKENDRAW_COMPILED
#define TOKENDRAW_ENTRY_POINT
#else
#define TOKENDRAW_ENTRY_POINT inline
#endif

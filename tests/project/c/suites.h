// The tests that are written in C. Each prints its first failure, and gives whether it had none.
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

bool golden_tokens_are_drawn(const char* path);
bool samplers_work(void);
bool grammars_work(void);
bool replies_work(void);
bool misuse_is_refused(void);

#ifdef __cplusplus
}
#endif

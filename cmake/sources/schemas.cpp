// Of tokendraw::compiled: JSON Schemas, tool calls, and the notations that may hold schemas.

#include "tokendraw/grammar/implementation/arguments.hpp"
#include "tokendraw/grammar/implementation/ebnf.hpp"
#include "tokendraw/grammar/implementation/json_schema.hpp"
#include "tokendraw/grammar/implementation/lark.hpp"
#include "tokendraw/grammar/implementation/structural_tag.hpp"
#include "tokendraw/grammar/implementation/tool_calls.hpp"

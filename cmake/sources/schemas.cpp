// Of tokendraw::compiled: JSON Schemas and tool calls.

#include "tokendraw/grammar/implementation/json_schema.hpp"
#include "tokendraw/grammar/implementation/tool_calls.hpp"

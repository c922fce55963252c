#pragma once

#include <span>
#include <vector>

#include "tokendraw/chat/formats.hpp"
#include "tokendraw/core/entry_point.hpp"

namespace tokendraw {
namespace detail::chat {

inline std::vector<ChatFormat> built_in_formats() {
  constexpr ArgumentSyntax elements = ArgumentSyntax::elements;
  const ArgumentStyle qwen_elements{.syntax = elements,
                                    .before_key = "<parameter=",
                                    .after_key = ">\n",
                                    .after_value = "\n</parameter>\n",
                                    .python_words = true};
  return {
      {.name = "harmony",
       .stop_tokens = {"<|return|>", "<|call|>"},
       .reasoning_begin = "<|channel|>analysis<|message|>",
       .reasoning_end = "<|end|><|start|>assistant",
       .content_begin = "<|channel|>final<|message|>",
       .preamble_begin = "<|channel|>commentary<|message|>",
       .preamble_end = "<|end|><|start|>assistant",
       .call_heads = {" to=functions.$name<|channel|>commentary json<|message|>",
                      " to=functions.$name<|channel|>commentary$_<|constrain|>json<|message|>",
                      "<|channel|>commentary to=functions.$name json<|message|>",
                      "<|channel|>commentary to=functions.$name$_<|constrain|>json<|message|>"},
       .template_signs = {"<|channel|>", "<|message|>"}},

      {.name = "gemma4",
       .stop_tokens = {"<turn|>", "<|tool_response>"},
       .reasoning_begin = "<|channel>thought\n",
       .reasoning_end = "\n<channel|>",
       .call_heads = {"<|tool_call>call:$name"},
       .arguments = {ArgumentSyntax::gemma},
       .call_tails = {"<tool_call|>"},
       .call_separator = "",
       .text = TextBesideCalls::either_side,
       .template_signs = {"<|tool_call>"}},

      {.name = "deepseek_v3_2",
       .stop_tokens = {"<｜end▁of▁sentence｜>"},
       .reasoning_begin = "<think>",
       .reasoning_end = "</think>",
       .calls_begin = "\n\n<｜DSML｜function_calls>\n",
       .call_heads = {"<｜DSML｜invoke name=\"$name\">\n"},
       .arguments = {.syntax = elements,
                     .before_key = "<｜DSML｜parameter name=\"",
                     .after_key = R"(" string="false">)",
                     .after_value = "</｜DSML｜parameter>\n",
                     .after_string_key = R"(" string="true">)"},
       .call_tails = {"\n</｜DSML｜invoke>\n"},
       .call_separator = "",
       .calls_end = "</｜DSML｜function_calls>",
       .template_signs = {"｜DSML｜", "function_calls"}},

      // DeepSeek-R1 writes its calls so too, after reasoning.
      {.name = "deepseek_v3",
       .stop_tokens = {"<｜end▁of▁sentence｜>"},
       .reasoning_begin = "<think>\n",
       .reasoning_end = "\n</think>\n\n",
       .calls_begin = "<｜tool▁calls▁begin｜>",
       .call_heads = {"<｜tool▁call▁begin｜>function<｜tool▁sep｜>$name\n```json\n"},
       .call_tails = {"\n```<｜tool▁call▁end｜>"},
       .call_separator = "\n",
       .calls_end = "<｜tool▁calls▁end｜>",
       .template_signs = {"<｜tool▁sep｜>", "```json"}},

      {.name = "deepseek_v3_1",
       .stop_tokens = {"<｜end▁of▁sentence｜>"},
       .reasoning_begin = "<think>",
       .reasoning_end = "</think>",
       .calls_begin = "<｜tool▁calls▁begin｜>",
       .call_heads = {"<｜tool▁call▁begin｜>$name<｜tool▁sep｜>"},
       .call_tails = {"<｜tool▁call▁end｜>"},
       .call_separator = "",
       .calls_end = "<｜tool▁calls▁end｜>",
       .template_signs = {"<｜tool▁sep｜>"}},

      {.name = "kimi_k2",
       .stop_tokens = {"<|im_end|>"},
       .reasoning_begin = "<think>",
       .reasoning_end = "</think>",
       .calls_begin = "<|tool_calls_section_begin|>",
       .call_heads = {"<|tool_call_begin|>$(functions.$name:$digits$)<|tool_call_argument_begin|>"},
       .call_tails = {"<|tool_call_end|>"},
       .call_separator = "",
       .calls_end = "<|tool_calls_section_end|>",
       .template_signs = {"<|tool_calls_section_begin|>"}},

      {.name = "minimax_m2",
       .stop_tokens = {"[e~["},
       .reasoning_begin = "<think>\n",
       .reasoning_end = "\n</think>\n\n",
       .calls_begin = "\n<minimax:tool_call>\n",
       .call_heads = {"<invoke name=\"$name\">\n"},
       .arguments = {elements, "<parameter name=\"", "\">", "</parameter>\n"},
       .call_tails = {"</invoke>\n"},
       .call_separator = "",
       .calls_end = "</minimax:tool_call>",
       .template_signs = {"<minimax:tool_call>"}},

      {.name = "glm4_7",
       .stop_tokens = {"<|observation|>", "<|user|>"},
       .reasoning_begin = "<think>",
       .reasoning_end = "</think>",
       .call_heads = {"<tool_call>$name"},
       .arguments = {elements, "<arg_key>", "</arg_key><arg_value>", "</arg_value>"},
       .call_tails = {"</tool_call>"},
       .call_separator = "",
       .calls_end = "\n",
       .template_signs = {"</arg_key><arg_value>"}},

      {.name = "glm4_5",
       .stop_tokens = {"<|observation|>", "<|user|>"},
       .reasoning_begin = "\n<think>",
       .reasoning_end = "</think>\n",
       .calls_begin = "\n",
       .call_heads = {"<tool_call>$name\n"},
       .arguments = {elements, "<arg_key>", "</arg_key>\n<arg_value>", "</arg_value>\n"},
       .call_tails = {"</tool_call>"},
       .call_separator = "\n",
       .calls_end = "\n",
       .template_signs = {"</arg_key>\n<arg_value>"}},

      {.name = "qwen3_6",
       .stop_tokens = {"<|im_end|>"},
       .reasoning_begin = "<think>\n",
       .reasoning_end = "\n</think>\n\n",
       .calls_begin = "\n\n",
       .call_heads = {"<tool_call>\n<function=$name>\n"},
       .arguments = qwen_elements,
       .call_tails = {"</function>\n</tool_call>"},
       .call_separator = "\n",
       .calls_end = "\n",
       .template_signs = {"<tool_call>", "<function=", "<parameter=", "<think>"}},

      {.name = "qwen3_coder",
       .stop_tokens = {"<|im_end|>"},
       .calls_begin = "\n\n",
       .call_heads = {"<tool_call>\n<function=$name>\n"},
       .arguments = qwen_elements,
       .call_tails = {"</function>\n</tool_call>"},
       .call_separator = "\n",
       .calls_end = "\n",
       .template_signs = {"<tool_call>", "<function=", "<parameter="}},

      {.name = "qwen3",
       .stop_tokens = {"<|im_end|>"},
       .reasoning_begin = "<think>\n",
       .reasoning_end = "\n</think>\n\n",
       .calls_begin = "\n",
       .call_heads = {"<tool_call>\n{$_\"name\":$_\"$name\",$_\"arguments\":$_"},
       .call_tails = {"$_}\n</tool_call>"},
       .call_separator = "\n",
       .calls_end = "\n",
       .template_signs = {"<tool_call>", "{\"name\":", "\"arguments\":"}},

      {.name = "mistral",
       .stop_tokens = {"</s>"},
       .reasoning_begin = "[THINK]",
       .reasoning_end = "[/THINK]",
       .call_heads = {"[TOOL_CALLS]$name[ARGS]", "[TOOL_CALLS]$name[CALL_ID]$id[ARGS]"},
       .call_separator = "",
       .template_signs = {"[TOOL_CALLS]", "[ARGS]"}},

      {.name = "mistral_nemo",
       .stop_tokens = {"</s>"},
       .calls_begin = "[TOOL_CALLS]$_[$_",
       .call_heads = {R"({$_"name":$_"$name",$_"arguments":$_)"},
       .call_tails = {R"(,$_"id":$_"$id"$_})", "$_}"},
       .call_separator = ",$_",
       .calls_end = "$_]",
       .template_signs = {"[TOOL_CALLS]", "\"id\":"}},

      {.name = "llama4_pythonic",
       .stop_tokens = {"<|eot|>", "<|eom|>", "<|eot_id|>", "<|eom_id|>"},
       .calls_begin = "[",
       .call_heads = {"$name("},
       .arguments = {ArgumentSyntax::python},
       .call_tails = {")"},
       .call_separator = ",$_",
       .calls_end = "]",
       .text = TextBesideCalls::never,
       .template_signs = {"[func_name1("}},

      {.name = "llama3",
       .stop_tokens = {"<|eot_id|>", "<|eom_id|>"},
       .call_heads =
           {R"({$_"name":$_"$name",$_"parameters":$_)",
            R"({$_"type":$_"function",$_"name":$_"$name",$_"parameters":$_)",
            R"(<|python_tag|>{$_"name":$_"$name",$_"parameters":$_)",
            R"(<|python_tag|>{$_"type":$_"function",$_"name":$_"$name",$_"parameters":$_)"},
       .call_tails = {"$_}"},
       .text = TextBesideCalls::never,
       .template_signs = {"<|start_header_id|>", "\"parameters\":"}},
  };
}

}  // namespace detail::chat

TOKENDRAW_ENTRY_POINT std::span<const ChatFormat> chat_formats() {
  static const std::vector<ChatFormat> formats = detail::chat::built_in_formats();
  return formats;
}

}  // namespace tokendraw

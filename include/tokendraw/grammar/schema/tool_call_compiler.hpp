#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/compile/tool_rules.hpp"
#include "tokendraw/grammar/schema/compiler.hpp"

// A tool call is one schema with an alternative for each tool: an object whose first key holds the
// tool's name and whose second holds its arguments. Each tool's schema is a document of its own, so
// its references stay within it.

namespace tokendraw::detail::schema {

class ToolCallCompiler {
 public:
  /// `tools` is a list of them, or its text.
  template <class Tools>
  requires std::same_as<Tools, std::vector<Tool>> || std::same_as<Tools, std::string_view>
  static Result<SharedLanguage> compile(const Tools& tools, const ToolCallOptions& options) {
    return compile_with(options.json, [&](SchemaCompiler& compiler) {
      return ToolCallCompiler{options, compiler}.build(tools);
    });
  }

 private:
  ToolCallCompiler(const ToolCallOptions& options, SchemaCompiler& compiler)
      : options_{options}, compiler_{compiler} {}

  Result<SharedLanguage> build(const std::vector<Tool>& tools) {
    for (const Tool& tool : tools) {
      if (!tool.input_grammar.empty() && is_offered(tool.name)) {
        return make_error(ErrorCode::unsupported, "tool calls: \"", tool.name,
                          "\" has an input_grammar, which takes a Responder with a chat_format");
      }
      const auto schema =
          compiler_.read(tool.schema, concat("the schema of tool \"", tool.name, '"'));
      if (!schema) return schema.error();
      if (const Status added = add(tool.name, **schema, tool.rules); !added) return added.error();
    }
    return finish();
  }

  /// Takes the chat API's `{"type": "function", "function": {...}}`, and the flat form.
  Result<SharedLanguage> build(std::string_view text) {
    const Result<const Json*> read = compiler_.read(text, "tools");
    if (!read) return read.error();
    const Json& tools = **read;
    if (!tools.is_array()) {
      return make_error(ErrorCode::syntax, "tools: it must be an array, not ", tools.kind_name());
    }
    for (std::size_t at = 0; at < tools.size(); ++at) {
      if (const Status added = add_entry(tools.child(at), at); !added) return added.error();
    }
    return finish();
  }

  template <MessagePart... Parts>
  static Error refuse(const Parts&... parts) {
    return make_error(ErrorCode::bad_parameter, "tool calls: ", parts...);
  }

  Status add_entry(const Json& entry, std::size_t position) {
    const Json* type = entry.find("type");
    if (type != nullptr && type->text() != "function") {
      return make_error(ErrorCode::unsupported, "tools[", position,
                        "]: only tools of type \"function\" can be enforced");
    }
    const Json* wrapped = entry.find("function");
    const Json& function = wrapped != nullptr ? *wrapped : entry;
    const Json* name = function.find("name");
    if (name == nullptr || !name->is_string()) {
      return make_error(ErrorCode::syntax, "tools[", position, "]: it needs a name");
    }
    return add(name->text(), parameters_of(function), ToolRules::inherited);
  }

  const Json& parameters_of(const Json& function) {
    for (const char* key : {"parameters", "input_schema", "inputSchema"}) {
      const Json* schema = function.find(key);
      if (schema != nullptr && !schema->is_null()) return *schema;
    }
    Json none = Json::object();
    none.add("maxProperties", Json::number(0));
    return compiler_.keep(std::move(none));
  }

  [[nodiscard]] bool is_offered(const std::string& name) const {
    return options_.only.empty() || name == options_.only;
  }

  Status add(const std::string& name, const Json& schema, ToolRules rules) {
    if (name.empty() || !is_valid_utf8(name)) return refuse("a tool's name is empty or not UTF-8");
    if (times_named_[name]++ > 0) return refuse("two tools are named \"", name, '"');
    if (!is_offered(name)) return {};
    compiler_.add_to_fingerprint(name);
    if (rules != ToolRules::inherited)
      compiler_.add_to_fingerprint(concat(static_cast<int>(rules)));
    const Result<SchemaNode> root = compiler_.open(schema, name);
    if (!root) return root.error();
    last_root_ = *root;
    root->scope->document->rules = rules;

    Expander& expander = compiler_.expander;
    // One for each tool, since a term takes its rules from the document of its first part.
    const SchemaTerm any_object = expander.adopt({.objects = {ObjectShape{}}}, *root);
    offered_.push_back(kept(name));
    const SchemaTerm tag = expander.adopt({.words = {offered_.back()}}, *root);
    const SchemaTerm arguments =
        expander.terms.both(expander.terms.of_subschema(*root), any_object);
    ObjectShape& call = calls_.objects.emplace_back(ObjectShape{.always_ordered = true});
    call.properties.push_back({kept(options_.name_key), tag, true, 0});
    call.properties.push_back({kept(options_.arguments_key), arguments, true, 1});
    call.sort();
    call.rules.push_back({.value = no_value});
    return {};
  }

  std::string_view kept(const std::string& text) {
    return compiler_.keep(Json::string(text)).text();
  }

  [[nodiscard]] Status check_options() const {
    if (options_.choice == ToolChoice::none)
      return refuse("choice is none, which needs no grammar");
    if (options_.max_calls < 1)
      return refuse("max_calls is ", options_.max_calls, "; it must be at least 1");
    if (options_.name_key == options_.arguments_key)
      return refuse("name_key and arguments_key are the same");
    for (const std::string* text : {&options_.before, &options_.after, &options_.separator,
                                    &options_.name_key, &options_.arguments_key}) {
      if (is_valid_utf8(*text) && text->size() <= 4096) continue;
      return refuse("a text is not UTF-8 or has more than 4096 bytes");
    }
    if (times_named_.empty()) return refuse("there is no tool");
    if (offered_.empty()) return refuse("no tool is named \"", options_.only, '"');
    return {};
  }

  Result<SharedLanguage> finish() {
    if (const Status checked = check_options(); !checked) return checked.error();
    const Status finished =
        compiler_.finish(compiler_.expander.adopt(std::move(calls_), last_root_));
    if (!finished && finished.error().code() != ErrorCode::unsatisfiable) return finished.error();
    const Values& calls = *compiler_.language->plan.root;
    if (finished && calls.objects.size() == offered_.size())
      return SharedLanguage{compiler_.language};
    return make_error(ErrorCode::unsatisfiable, "tool calls: no object satisfies the schema of \"",
                      first_missing_tool(calls), '"');
  }

  /// The rules keep the order of the tools, so the first gap shows which has none.
  [[nodiscard]] std::string_view first_missing_tool(const Values& calls) const {
    std::size_t at = 0;
    for (const ObjectRule& call : calls.objects) {
      const Values& name = *call.slots[call.names[0] == options_.name_key ? 0 : 1].value;
      if (call.size == infinite || name.words[0] != offered_[at]) break;
      ++at;
    }
    return offered_[at];
  }

  const ToolCallOptions& options_;
  SchemaCompiler& compiler_;
  NumbersByText times_named_;
  WordViews offered_;  // the names that a call may have
  NormalForm calls_;
  SchemaNode last_root_;  // stands for the calls in messages
};

/// One language is lenient for all its tools or for none. So where they differ, those that must be
/// exact are first compiled by themselves, for their refusals.
inline Result<SharedLanguage> compile_tool_calls(const std::vector<Tool>& tools,
                                                 ToolCallOptions options) {
  std::vector<Tool> exact;
  bool has_lenient = false;
  for (const Tool& tool : tools) {
    if (!options.only.empty() && tool.name != options.only) continue;
    if (under_rules(options.json, tool.rules).lenient) {
      has_lenient = true;
    } else {
      exact.push_back(tool);
    }
  }
  options.json.lenient = false;
  if (has_lenient && !exact.empty()) {
    if (auto alone = ToolCallCompiler::compile(exact, options); !alone) return alone;
  }
  options.json.lenient = has_lenient;
  return ToolCallCompiler::compile(tools, options);
}

}  // namespace tokendraw::detail::schema

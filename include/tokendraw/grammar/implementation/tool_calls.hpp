#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/schema/language.hpp"
#include "tokendraw/json/write.hpp"

namespace tokendraw {

namespace detail::schema {

/// Makes one object rule for each tool: its name, then its arguments.
class ToolCallCompiler {
 public:
  explicit ToolCallCompiler(const ToolCallOptions& options)
      : options_{options}, compiler_{options.json} {}

  Result<Grammar> build(const std::vector<Tool>& tools) {
    for (const Tool& tool : tools) {
      const auto schema =
          compiler_.read(tool.schema, concat("the schema of tool \"", tool.name, '"'));
      if (!schema) return schema.error();
      if (const Status added = add(tool.name, **schema); !added) return added.error();
    }
    return finish();
  }

  /// Takes the chat API's `{"type": "function", "function": {...}}`, and the flat form.
  Result<Grammar> build(std::string_view text) {
    const auto tools = compiler_.read(text, "tools");
    if (!tools) return tools.error();
    if (!(*tools)->is_array())
      return make_error(ErrorCode::syntax, "tools: it must be an array, not ",
                        (*tools)->kind_name());
    for (const Json& entry : (*tools)->items()) {
      const auto malformed = [&](ErrorCode code, const char* what) {
        return make_error(code, "tools[", &entry - (*tools)->items().data(), "]: ", what);
      };
      const Json* type = entry.find("type");
      if (type != nullptr && type->text() != "function") {
        return malformed(ErrorCode::unsupported, "only tools of type \"function\" can be enforced");
      }
      const Json& function = entry.find("function") != nullptr ? *entry.find("function") : entry;
      const Json* name = function.find("name");
      if (name == nullptr || !name->is_string())
        return malformed(ErrorCode::syntax, "it needs a name");
      if (const Status added = add(name->text(), parameters_of(function)); !added)
        return added.error();
    }
    return finish();
  }

 private:
  static Error refuse(std::string_view what, std::string_view name = {}) {
    return make_error(ErrorCode::bad_parameter, "tool calls: ", what,
                      name.empty() ? "" : concat('"', name, '"'));
  }

  const Json& parameters_of(const Json& function) {
    for (const char* key : {"parameters", "input_schema", "inputSchema"}) {
      if (const Json* schema = function.find(key); schema != nullptr && !schema->is_null())
        return *schema;
    }
    Json none = Json::object();
    none.add("maxProperties", Json::number(0));
    return compiler_.keep(std::move(none));
  }

  Status add(const std::string& name, const Json& schema) {
    if (name.empty() || !is_valid_utf8(name)) return refuse("a tool's name is empty or not UTF-8");
    if (!names_.insert(name).second) return refuse("two tools are named ", name);
    if (!options_.only.empty() && name != options_.only) return {};
    compiler_.digest(name);
    const Result<SchemaNode> root = compiler_.open(schema, name);
    if (!root) return root.error();
    Expander& expander = compiler_.expander;
    if (objects_ == any_value) objects_ = expander.adopt({.objects = {ObjectShape{}}}, *root);
    const SchemaTerm tag = expander.adopt({.words = {offered_.emplace_back(kept(name))}}, *root);
    const SchemaTerm arguments = expander.terms.both(expander.terms.of_subschema(*root), objects_);
    ObjectShape call{.properties = {{kept(options_.name_key), tag, true, 0},
                                    {kept(options_.arguments_key), arguments, true, 1}},
                     .rules = {{.value = no_value}},
                     .always_ordered = true};
    call.sort();
    calls_.objects.push_back(std::move(call));
    last_ = *root;
    return {};
  }

  std::string_view kept(const std::string& text) {
    return compiler_.keep(Json::string(text)).text();
  }

  [[nodiscard]] Status check_options() const {
    if (options_.choice == ToolChoice::none)
      return refuse("choice is none, which needs no grammar");
    if (options_.max_calls < 1)
      return refuse(concat("max_calls is ", options_.max_calls, "; it must be at least 1"));
    if (options_.name_key == options_.arguments_key)
      return refuse("name_key and arguments_key are the same");
    for (const std::string* text : {&options_.before, &options_.after, &options_.separator,
                                    &options_.name_key, &options_.arguments_key}) {
      if (!is_valid_utf8(*text) || text->size() > 4096)
        return refuse("a text is not UTF-8 or has more than 4096 bytes");
    }
    if (names_.empty()) return refuse("there is no tool");
    if (calls_.objects.empty()) return refuse("no tool is named ", options_.only);
    return {};
  }

  /// The tag that `before` begins with, or all of it but trailing space; without one, the call's
  /// own start.
  [[nodiscard]] std::string trigger() const {
    std::string text = options_.before.substr(0, options_.before.find_last_not_of(" \n\t\r") + 1);
    if (text.starts_with('<')) text = text.substr(0, std::min(text.find('>'), text.size()) + 1);
    if (!text.empty()) return text;
    text = options_.before + "{";
    write_json_string(text, options_.name_key);
    return text;
  }

  Result<Grammar> finish() {
    if (const Status checked = check_options(); !checked) return checked.error();
    JsonLanguage& language = *compiler_.language;
    language.before = options_.before;
    language.after = options_.after;
    language.separator = options_.separator;
    language.max_calls =
        std::min<Count>(options_.max_calls, std::numeric_limits<std::uint32_t>::max());
    if (options_.choice == ToolChoice::automatic && options_.only.empty())
      language.triggers = {trigger()};
    for (const std::string& part :
         {language.before, language.after, language.separator, options_.name_key,
          options_.arguments_key, concat(language.max_calls, ' ', language.triggers.size())}) {
      compiler_.digest(part);
    }
    Result<Grammar> grammar = compiler_.finish(compiler_.expander.adopt(std::move(calls_), last_));
    if (grammar ? language.plan.root->objects.size() == offered_.size()
                : grammar.error().code() != ErrorCode::unsatisfiable) {
      return grammar;
    }
    return make_error(ErrorCode::unsatisfiable, "tool calls: no object satisfies the schema of \"",
                      missing_tool(*language.plan.root), '"');
  }

  /// One for which the plan has no rule.
  std::string_view missing_tool(const Values& calls) const {
    // The rules keep the order of the tools.
    std::size_t at = 0;
    for (const ObjectRule& call : calls.objects) {
      const ObjectRule::MemberSlot& name = call.slots[call.names[0] == options_.name_key ? 0 : 1];
      if (call.size == infinite || name.value->words[0] != offered_[at]) break;
      ++at;
    }
    return offered_[at];
  }

  const ToolCallOptions& options_;
  Compiler compiler_;
  std::set<std::string_view> names_;
  std::vector<std::string_view> offered_;  // the names that a call may have
  Union calls_;
  SchemaTerm objects_ = any_value;
  SchemaNode last_;
};

}  // namespace detail::schema

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_tool_calls(const std::vector<Tool>& tools,
                                                              const ToolCallOptions& options) {
  return detail::schema::ToolCallCompiler{options}.build(tools);
}

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_tool_calls(std::string_view tools,
                                                              const ToolCallOptions& options) {
  return detail::schema::ToolCallCompiler{options}.build(tools);
}

}  // namespace tokendraw

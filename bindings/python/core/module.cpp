// tokendraw._core. It is private: the classes of the package give it the shape that Python expects.

#include <exception>

#include "objects.hpp"

namespace tokendraw::python {
namespace {

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object raised = to_python(error);
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

void bind_all(nb::module_& module) {
  // An object that a daemon thread still holds at exit is no fault of ours to print.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise_in_python);
  module.attr("version") = TOKENDRAW_VERSION;
  module.attr("kernels") = to_python(default_kernels().name);
  bind_vocabularies(module);
  bind_grammars(module);
  bind_matchers(module);
  bind_stages(module);
  bind_configs(module);
  bind_samplers(module);
  bind_replies(module);
}

}  // namespace
}  // namespace tokendraw::python

// NOLINTNEXTLINE(bugprone-reserved-identifier,performance-unnecessary-value-param): the macro's.
NB_MODULE(_core, module) { tokendraw::python::bind_all(module); }

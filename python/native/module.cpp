// The module trivet._native: the library's calls, which the classes in python/trivet wrap.
// Its interface is in python/trivet/_native.pyi.
#include "module.h"

#include "arrays.h"
#include "objects.h"
#include "trivet/version.h"

NB_MODULE(_native, module) {
  using namespace trivet::python;  // NOLINT(google-build-using-namespace)
  import_numpy();
  nb::register_exception_translator(raise_in_python);
  module.attr("__version__") = trivet::version();
  define_graphs(module);
  define_programs(module);
  define_bindings(module);
  define_executors(module);
  define_language_models(module);
  define_images(module);
  define_custom_operators(module);
  define_limits(module);
  define_tools(module);
}

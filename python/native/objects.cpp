#include "objects.h"

#include <unistd.h>

#include "base/error.h"
#include "trivet/import.h"

namespace trivet::python {
namespace {

// Names in a model need not be UTF-8. Like file names in Python, they keep their stray bytes as
// surrogates, so that a name which was read from a program can be handed back to it.
constexpr const char* kKeepStrayBytes = "surrogateescape";

nb::object decode(std::string_view text, const char* errors) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), errors));
}

Dim from_size(nb::handle size, const Dims& known) {
  if (size.is_none()) {
    return Dim::unknown();
  }
  if (nb::isinstance<nb::str>(size)) {
    const std::string text = from_text(size, "sizes");
    const auto found =
        std::ranges::find(known, text, [](const Dim& dim) { return to_string(dim); });
    return found != known.end() ? *found : Dim::symbol(text);
  }
  int64_t number = 0;
  if (!nb::try_cast(size, number) || number < 0) {
    fail(ErrorCode::bad_argument, "a size is a whole number from 0 up, a name or None, not {}",
         nb::repr(size).c_str());
  }
  return number;
}

}  // namespace

nb::object to_text(std::string_view text) {
  return decode(text, kKeepStrayBytes);
}

std::string from_text(nb::handle key, const char* what) {
  const nb::object bytes =
      nb::steal(PyUnicode_AsEncodedString(key.ptr(), "utf-8", kKeepStrayBytes));
  if (!bytes.is_valid()) {
    PyErr_Clear();
    fail(ErrorCode::bad_argument, "{} are named by text, not by {}", what, nb::repr(key).c_str());
  }
  return {PyBytes_AS_STRING(bytes.ptr()), static_cast<size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

std::vector<std::string> from_texts(const nb::list& keys, const char* what) {
  std::vector<std::string> texts;
  for (const nb::handle key : keys) {
    texts.push_back(from_text(key, what));
  }
  return texts;
}

size_t to_count(int64_t number, const char* name) {
  if (number < 0) {
    fail(ErrorCode::bad_argument, "{} cannot be {}", name, number);
  }
  return number;
}

nb::object to_size(const Dim& dim) {
  if (dim.is_known()) {
    return nb::int_(dim.value());
  }
  return dim.is_anonymous() ? nb::none() : to_text(to_string(dim));
}

nb::object to_sizes(const std::optional<Dims>& shape) {
  return shape ? nb::object(to_tuple(*shape, to_size)) : nb::none();
}

std::optional<Dims> from_sizes(nb::handle shape, const Dims& known) {
  if (shape.is_none()) {
    return std::nullopt;
  }
  Dims sizes;
  for (const nb::handle size : shape) {
    sizes.push_back(from_size(size, known));
  }
  return sizes;
}

std::function<void(size_t, size_t)> to_progress(nb::handle handler) {
  return [handler](size_t done, size_t total) {
    const nb::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) {
      throw nb::python_error();
    }
    if (!handler.is_none()) {
      handler(done, total);
    }
  };
}

bool ctrl_c_would_raise() {
  // `signal` would wrap each answer in an enum, which takes a microsecond.
  static const nb::handle module = nb::module_::import_("_signal").release();
  static const nb::handle get_handler = nb::object(module.attr("getsignal")).release();
  static const nb::handle usual = nb::object(module.attr("default_int_handler")).release();
  return gettid() == getpid() && get_handler(SIGINT).is(usual);
}

std::shared_ptr<const void> hold(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* held) {
            if (nb::is_alive()) {
              const nb::gil_scoped_acquire acquired;
              Py_DECREF(held);
            }
          }};
}

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::module_ errors = nb::module_::import_("trivet._errors");
    const nb::object message = decode(error.what(), "backslashreplace");
    const auto to_blocker = [&](const Blocker& blocker) {
      return errors.attr("Blocker")(to_text(blocker.what), blocker.count,
                                    to_text(blocker.first_node));
    };
    const auto* model = dynamic_cast<const UnsupportedModel*>(&error);
    const nb::object exception =
        model ? errors.attr("UnsupportedModel")(message, to_tuple(model->blockers(), to_blocker))
              : errors.attr("Error")(message, name_of(error.code()));
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
}

}  // namespace trivet::python

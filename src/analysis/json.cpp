#include "analysis/json.h"

#include <nlohmann/json.hpp>

namespace trivet {

using Document = nlohmann::ordered_json;

struct Json::Impl {
  Document value;
};

Json::Json(Impl impl) : impl_(std::make_shared<const Impl>(std::move(impl))) {}
Json::Json() : Json(Impl{}) {}
Json::Json(bool value) : Json(Impl{value}) {}
Json::Json(int64_t value) : Json(Impl{value}) {}
Json::Json(size_t value) : Json(Impl{value}) {}
Json::Json(double value) : Json(Impl{value}) {}
Json::Json(const char* text) : Json(Impl{text}) {}
Json::Json(const std::string& text) : Json(Impl{text}) {}

Json::Json(const Dim& size) : Json() {
  if (size.is_known()) {
    *this = size.value();
  } else if (!size.is_anonymous()) {
    *this = to_string(size);
  }
}

Json Json::object(const Fields& fields) {
  Document object = Document::object();
  for (const auto& [key, field] : fields) {
    object[key] = field.impl_->value;
  }
  return Json(Impl{std::move(object)});
}

Json Json::array(const std::vector<Json>& items) {
  Document array = Document::array();
  for (const Json& item : items) {
    array.push_back(item.impl_->value);
  }
  return Json(Impl{std::move(array)});
}

std::string Json::text() const {
  return impl_->value.dump(-1, ' ', /*ensure_ascii=*/true, Document::error_handler_t::replace);
}

std::string Json::indented_text() const {
  return impl_->value.dump(2, ' ', /*ensure_ascii=*/true, Document::error_handler_t::replace);
}

}  // namespace trivet

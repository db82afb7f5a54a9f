#include "c_api/tokenizer.h"

#include "c_api/boundary.h"

namespace {

using trivet::ErrorCode;
using trivet::fail;
using trivet::c_api::array;
using trivet::c_api::guarded;
using trivet::c_api::present;

void expect_flags(uint32_t flags, uint32_t allowed) {
  if ((flags & ~allowed) != 0) {
    fail(ErrorCode::bad_argument, "the flags {:#x} mean nothing here", flags);
  }
}

template <class Items>
void deliver(const Items& items, typename Items::value_type* into, size_t capacity, size_t& count) {
  count = items.size();
  if (into == nullptr) {
    return;
  }
  if (count > capacity) {
    fail(ErrorCode::limit, "the result has a length of {}, but the capacity is {}", count,
         capacity);
  }
  std::ranges::copy(items, into);
}

}  // namespace

void trivet_tokenizer_free(trivet_tokenizer* tokenizer) {
  delete tokenizer;
}

trivet_status trivet_tokenizer_encode(const trivet_tokenizer* tokenizer, const char* text,
                                      size_t bytes, uint32_t flags, int32_t* tokens,
                                      size_t capacity, size_t* count) {
  return guarded([&] {
    expect_flags(flags, TRIVET_TEXT_BOS | TRIVET_TEXT_CONTROL);
    const trivet::Tokenizer& own = present(tokenizer, "tokenizer")->tokenizer;
    const trivet::EncodeOptions options{.bos = (flags & TRIVET_TEXT_BOS) != 0,
                                        .control = (flags & TRIVET_TEXT_CONTROL) != 0};
    deliver(own.encode({array(text, bytes, "text").data(), bytes}, options), tokens, capacity,
            *present(count, "count"));
  });
}

trivet_status trivet_tokenizer_decode(const trivet_tokenizer* tokenizer, const int32_t* tokens,
                                      size_t count, uint32_t flags, char* text, size_t capacity,
                                      size_t* bytes) {
  return guarded([&] {
    expect_flags(flags, TRIVET_TEXT_CONTROL);
    const trivet::Tokenizer& own = present(tokenizer, "tokenizer")->tokenizer;
    deliver(own.decode(array(tokens, count, "tokens"), {.control = flags != 0}), text, capacity,
            *present(bytes, "bytes"));
  });
}

bool trivet_tokenizer_ends_generation(const trivet_tokenizer* tokenizer, int32_t token) {
  return tokenizer != nullptr && token >= 0 && token < std::ssize(tokenizer->tokenizer) &&
         tokenizer->tokenizer.ends_generation(token);
}

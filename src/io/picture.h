// JPEG, PNG and BMP pictures, decoded the right way up.
#pragma once

#include <cstdint>
#include <memory>

#include "io/bytes.h"
#include "trivet/image.h"

namespace trivet::io {

struct Picture {
  Image image;
  std::shared_ptr<const void> owner;  // of its pixels
};

bool is_picture(Bytes file);

// A JPEG or a PNG is turned as its EXIF orientation says.
Picture decode_picture(Bytes file);

}  // namespace trivet::io

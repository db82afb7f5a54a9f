// What a download leaves in place of the file that was wanted.
#pragma once

#include <cstddef>
#include <span>

namespace trivet {

// Throws, saying what to do, for a Git LFS pointer or a web page.
void refuse_failed_download(std::span<const std::byte> file);

}  // namespace trivet

#include <cstdio>
#include <string>

// Loads the first DLL of a list such as "dir/a.dll;b.dll". Every name is looked
// for in the directory of the first. If none loads, this reports why and
// returns null, as LoadLibrary does.
static inline HMODULE LoadFirstLibrary(const std::string& list) {
  size_t start = list.find_last_of("/\\") + 1;
  const std::string directory = list.substr(0, start);
  std::string failures;
  DWORD error = ERROR_MOD_NOT_FOUND;
  while (start < list.size()) {
    const size_t end = (list + ';').find(';', start);
    const std::string path = directory + list.substr(start, end - start);
    if (HMODULE handle = ::LoadLibraryA(path.c_str())) return handle;
    error = ::GetLastError();
    char text[256] = "";
    const DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM |
                        FORMAT_MESSAGE_IGNORE_INSERTS |
                        FORMAT_MESSAGE_MAX_WIDTH_MASK;
    ::FormatMessageA(flags, nullptr, error, 0, text, sizeof(text), nullptr);
    failures += "Cannot load " + path + ": error " + std::to_string(error);
    failures += std::string(": ") + text + "\n";
    start = end + 1;
  }
  std::fputs(failures.c_str(), stderr);
  ::SetLastError(error);
  return nullptr;
}

# Writes OUTPUT, a C file that holds each of FILES as an entry of `assets` (see assets.h).
set(type_.css "text/css; charset=utf-8")
set(type_.html "text/html; charset=utf-8")
set(type_.js "text/javascript; charset=utf-8")
set(type_.svg "image/svg+xml")

set(arrays "")
set(entries "")
foreach(file IN LISTS FILES)
  get_filename_component(name "${file}" NAME)
  get_filename_component(extension "${file}" LAST_EXT)
  string(MAKE_C_IDENTIFIER "${name}" symbol)
  file(READ "${file}" hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND arrays "static const unsigned char ${symbol}[] = {${bytes}};\n")
  string(APPEND entries "\t{\"${name}\", \"${type_${extension}}\", ${symbol}, sizeof(${symbol})},\n")
endforeach()

file(WRITE "${OUTPUT}"
  "#include \"ui/assets.h\"\n\n${arrays}\nconst struct asset assets[] = {\n${entries}\t{0},\n};\n")

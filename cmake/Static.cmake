# UNTURN_STATIC: programs that run on any Linux of their architecture, with nothing else installed.

set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
set(CMAKE_C_STANDARD_LIBRARIES -lm)
add_link_options(-static LINKER:--gc-sections)

# libmicrohttpd refers to GnuTLS, which Debian cannot link statically. The page is served on
# loopback without TLS, so each of those functions becomes one that reports failure.
function(link_without_tls program)
  find_library(microhttpd_archive microhttpd REQUIRED)
  execute_process(COMMAND ${CMAKE_NM} --undefined-only ${microhttpd_archive}
    OUTPUT_VARIABLE undefined ERROR_QUIET)
  string(REGEX MATCHALL "gnutls_[a-z0-9_]+" functions "${undefined}")
  list(REMOVE_DUPLICATES functions)
  list(TRANSFORM functions REPLACE "(.+)" "LINKER:--defsym=\\1=tls_is_absent")
  target_sources(${program} PRIVATE ${PROJECT_SOURCE_DIR}/packaging/no_tls.c)
  target_link_options(${program} PRIVATE ${functions})
endfunction()

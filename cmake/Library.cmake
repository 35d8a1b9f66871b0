# adit_library(NAME MODULE...): a static library of this folder's C files but main.c, linked to the
# given pkg-config modules.
function(adit_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${name} STATIC ${sources})
  target_compile_options(${name} PRIVATE ${ADIT_WARNINGS})
  pkg_check_modules(${name}_deps REQUIRED IMPORTED_TARGET GLOBAL ${ARGN})
  target_link_libraries(${name} PUBLIC PkgConfig::${name}_deps Threads::Threads m)
endfunction()

# adit_embed(TARGET SYMBOL FILE): compiles FILE into TARGET as `const char SYMBOL[]`, followed by a
# NUL that `const size_t SYMBOL_size` does not count.
function(adit_embed target symbol file)
  cmake_path(ABSOLUTE_PATH file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded/${symbol}.c)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embed.c.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file})
  target_sources(${target} PRIVATE ${source})
endfunction()

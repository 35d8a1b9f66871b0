pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

add_library(test_support STATIC unit/support.c)
target_link_libraries(test_support PUBLIC adit_program PkgConfig::cmocka)
target_compile_definitions(test_support PUBLIC ADIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

file(GLOB units CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${units})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# Without ADIT_FUZZ the targets are only compiled, so that they cannot rot.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/fuzz_*.c)
foreach(source ${fuzzers})
  cmake_path(GET source STEM name)
  if(ADIT_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} adit_program)
endforeach()

# The program with devices that misbehave on request.
add_executable(adit_faulty ${PROJECT_SOURCE_DIR}/src/main.c faulty/devices.c)
target_link_libraries(adit_faulty adit_program)
set_target_properties(adit_faulty PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
foreach(name list supports open shape submit collect count_device_files sensors_open sensors_read
    sensors_close)
  target_link_options(adit_faulty PRIVATE LINKER:--wrap=gpu_${name})
endforeach()
target_link_options(adit_faulty PRIVATE LINKER:--wrap=supervisor_finish)

# The files in cpu/simd/ are compiled once for each instruction set; cpu/isa.c picks one at run time.
# The portable copy is part of adit_gpu already.
file(GLOB simd_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/simd/*.c)

function(adit_cpu_variant name)
  string(TOUPPER CPU_BUILD_${name} macro)
  add_library(adit_cpu_${name} OBJECT ${simd_sources})
  target_compile_definitions(adit_cpu_${name} PRIVATE ${macro})
  target_compile_options(adit_cpu_${name} PRIVATE ${ADIT_WARNINGS} -mavx2 -mbmi -mbmi2 ${ARGN})
  target_sources(adit_gpu PRIVATE $<TARGET_OBJECTS:adit_cpu_${name}>)
endfunction()

include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" ADIT_X86_64)
if(ADIT_X86_64)
  adit_cpu_variant(avx2 -maes)
  adit_cpu_variant(avx512 -mavx512f -mavx512bw -mavx512vl -mgfni)
endif()

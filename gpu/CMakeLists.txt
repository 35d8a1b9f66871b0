adit_library(adit_gpu OpenCL)
target_link_libraries(adit_gpu PUBLIC adit_block ${CMAKE_DL_LIBS})

include(${PROJECT_SOURCE_DIR}/cmake/Kernels.cmake)
adit_kernel(NAME groestl SOURCE kernels/groestl.cl SHARED_KIB 32 99 227)
include(equihash.cmake)
adit_kernel_table()

include(cpu/cpu.cmake)

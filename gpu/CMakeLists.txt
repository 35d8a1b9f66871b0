adit_library(adit_gpu OpenCL)
target_link_libraries(adit_gpu PUBLIC adit_block ${CMAKE_DL_LIBS})

include(${PROJECT_SOURCE_DIR}/cmake/Kernels.cmake)
adit_kernel(NAME groestl SOURCE kernels/groestl/groestl.cl SHARED_KIB 32 99 227)

# The Equihash kernels: one source for every size. The two small sizes need little shared memory.
set(source kernels/equihash/equihash.cl)
adit_kernel(NAME equihash144_5 SOURCE ${source} SHARED_KIB 32 48 64 99 227 DEFINES EQ_N=144 EQ_K=5)
adit_kernel(NAME equihash192_7 SOURCE ${source} SHARED_KIB 32 48 64 99 227 DEFINES EQ_N=192 EQ_K=7)
adit_kernel(NAME equihash200_9 SOURCE ${source} SHARED_KIB 32 48 64 99 227 DEFINES EQ_N=200 EQ_K=9)
adit_kernel(NAME equihash96_5 SOURCE ${source} SHARED_KIB 32 DEFINES EQ_N=96 EQ_K=5)
adit_kernel(NAME equihash48_5 SOURCE ${source} SHARED_KIB 32 DEFINES EQ_N=48 EQ_K=5)
adit_kernel_table()

include(cpu/cpu.cmake)

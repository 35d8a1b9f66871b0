adit_library(adit_gpu OpenCL)
target_link_libraries(adit_gpu PUBLIC adit_block ${CMAKE_DL_LIBS})

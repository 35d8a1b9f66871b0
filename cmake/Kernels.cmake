# Builds kernel sources into the program: as fatbins for CUDA, and as text for OpenCL.

option(ADIT_CUDA "Compile the kernels for CUDA, if nvcc is found" ON)
set(ADIT_CUDA_ARCHS "" CACHE STRING "CUDA architectures to build, such as 90; empty for all")

# Each architecture, and the KiB of shared memory that a group can have on it. Machine code also
# runs on later minor versions (sm_80 on sm_86 and sm_89), and PTX on everything later.
set(adit_architectures 61 70 75 80 90 100 120)
set(adit_architecture_kib 48 96 64 99 227 227 99)
# This one gets every geometry, so that one card can test and time them all.
set(adit_reference_architecture 90)

set(adit_cuda_version 0)
if(ADIT_CUDA)
  find_program(ADIT_NVCC nvcc PATHS /usr/local/cuda/bin /opt/cuda/bin)
endif()
if(ADIT_CUDA AND ADIT_NVCC)
  execute_process(COMMAND ${ADIT_NVCC} --version OUTPUT_VARIABLE nvcc_version)
  string(REGEX MATCH "release ([0-9]+)\\.([0-9]+)" nvcc_version "${nvcc_version}")
  math(EXPR adit_cuda_version "${CMAKE_MATCH_1} * 1000 + ${CMAKE_MATCH_2} * 10")
  execute_process(COMMAND ${ADIT_NVCC} --list-gpu-code OUTPUT_VARIABLE nvcc_codes)
  string(REGEX MATCHALL "[0-9]+" adit_nvcc_architectures "${nvcc_codes}")

  foreach(architecture ${adit_architectures})
    if(architecture IN_LIST adit_nvcc_architectures AND
       (NOT ADIT_CUDA_ARCHS OR architecture IN_LIST ADIT_CUDA_ARCHS))
      list(APPEND adit_built_architectures ${architecture})
    endif()
  endforeach()
  if(NOT adit_built_architectures)
    message(FATAL_ERROR "ADIT_CUDA_ARCHS must name one of ${adit_architectures} that "
                        "${ADIT_NVCC} knows; -DADIT_CUDA=OFF builds without CUDA")
  endif()
  message(STATUS "CUDA kernels: nvcc ${nvcc_version} for sm ${adit_built_architectures}")
else()
  message(STATUS "CUDA kernels: none, without nvcc; NVIDIA cards will mine by OpenCL")
endif()

# Sets OUT to nvcc's -gencode option for the geometry KIB, one of GEOMETRIES: machine code for the
# architectures that would pick it, from the PTX of the oldest of them.
function(adit_gencode out kib geometries)
  foreach(architecture available IN ZIP_LISTS adit_architectures adit_architecture_kib)
    if(NOT architecture IN_LIST adit_nvcc_architectures)
      continue()
    endif()
    set(picked 0)
    foreach(geometry ${geometries})
      if(geometry LESS_EQUAL available AND geometry GREATER picked)
        set(picked ${geometry})
      endif()
    endforeach()
    if(NOT oldest)
      set(oldest compute_${architecture})
    endif()
    if(picked EQUAL kib AND NOT ptx)
      set(ptx compute_${architecture})
    endif()
    if(architecture IN_LIST adit_built_architectures AND
       (picked EQUAL kib OR architecture EQUAL adit_reference_architecture))
      string(APPEND codes "sm_${architecture},")
    endif()
  endforeach()
  if(NOT ptx)
    set(ptx ${oldest})
  endif()
  set(${out} "-gencode=arch=${ptx},code=[${codes}${ptx}]" PARENT_SCOPE)
endfunction()

# adit_kernel(NAME name SOURCE file SHARED_KIB kib... [DEFINES macro=value...]): adds a row to
# gpu_images[] for each geometry.
function(adit_kernel)
  cmake_parse_arguments(PARSE_ARGV 0 kernel "" "NAME;SOURCE" "SHARED_KIB;DEFINES")
  cmake_path(ABSOLUTE_PATH kernel_SOURCE)
  list(TRANSFORM kernel_DEFINES PREPEND -D)

  set(source ${kernel_NAME}_source)
  set(text ${CMAKE_CURRENT_BINARY_DIR}/${kernel_NAME}.cl)
  add_custom_command(OUTPUT ${text}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DSOURCE=${kernel_SOURCE}
            -DOUTPUT=${text} -P ${PROJECT_SOURCE_DIR}/cmake/InlineIncludes.cmake
    DEPFILE ${text}.d VERBATIM)
  adit_embed(adit_gpu ${source} ${text})
  set_property(TARGET adit_gpu APPEND PROPERTY image_symbols ${source})

  foreach(kib ${kernel_SHARED_KIB})
    set(options -DSHARED_KIB=${kib} ${kernel_DEFINES})
    set(fatbin NULL)
    if(adit_built_architectures)
      set(fatbin ${kernel_NAME}_${kib}_fatbin)
      set(file ${CMAKE_CURRENT_BINARY_DIR}/${kernel_NAME}_${kib}.fatbin)
      adit_gencode(gencode ${kib} "${kernel_SHARED_KIB}")
      add_custom_command(OUTPUT ${file}
        COMMAND ${ADIT_NVCC} -x cu -fatbin -Xfatbin=-compress-all -Wno-deprecated-gpu-targets
                -allow-unsupported-compiler -diag-suppress=177 ${gencode}
                -I${PROJECT_SOURCE_DIR} ${options}
                -MD -MF ${file}.d -o ${file} ${kernel_SOURCE}
        DEPFILE ${file}.d VERBATIM
        COMMENT "Building CUDA kernels of ${kernel_NAME} for ${kib} KiB")
      adit_embed(adit_gpu ${fatbin} ${file})
      set_property(TARGET adit_gpu APPEND PROPERTY image_symbols ${fatbin})
    endif()
    list(JOIN options " " options)
    set_property(TARGET adit_gpu APPEND_STRING PROPERTY image_rows
                 "    {\"${kernel_NAME}\", ${kib}, ${source}, \"${options}\", ${fatbin}},\n")
  endforeach()
endfunction()

# Writes gpu_images[], after the last adit_kernel().
function(adit_kernel_table)
  get_target_property(rows adit_gpu image_rows)
  get_target_property(symbols adit_gpu image_symbols)
  list(JOIN symbols "[], " symbols)
  set(architectures ${adit_built_architectures} 0)
  list(JOIN architectures ", " architectures)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/images.c.in images.c @ONLY)
  target_sources(adit_gpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/images.c)
endfunction()

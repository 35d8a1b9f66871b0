# Builds kernel sources into the program: as fatbins for CUDA, and as text for OpenCL.

option(ADIT_CUDA "Compile the kernels for CUDA, with ADIT_CUDA_VENV or else nvcc if it is found" ON)
set(ADIT_CUDA_VENV "" CACHE PATH "A Python environment that has scripts/requirements-cuda.txt")
set(ADIT_CUDA_ARCHS "" CACHE STRING "CUDA architectures to build, such as 90; empty for all")

# Each architecture, and the KiB of shared memory that a group can have on it. Machine code also
# runs on later minor versions (sm_80 on sm_86 and sm_89), and PTX on everything later.
set(adit_architectures 61 70 75 80 90 100 120)
set(adit_architecture_kib 48 96 64 99 227 227 99)
# This one gets every geometry, so that one card can test and time them all.
set(adit_reference_architecture 90)

if(ADIT_CUDA AND ADIT_CUDA_VENV)
  set(adit_cuda_compiler NVRTC)
  set(adit_known_architectures ${adit_architectures})
  execute_process(COMMAND ${ADIT_CUDA_VENV}/bin/python -c
    "from importlib.metadata import version; print('release', version('nvidia-cuda-nvrtc-cu12'))"
    OUTPUT_VARIABLE release COMMAND_ERROR_IS_FATAL ANY)
elseif(ADIT_CUDA)
  find_program(ADIT_NVCC nvcc PATHS /usr/local/cuda/bin /opt/cuda/bin)
  if(ADIT_NVCC)
    set(adit_cuda_compiler ${ADIT_NVCC})
    execute_process(COMMAND ${ADIT_NVCC} --version OUTPUT_VARIABLE release)
    execute_process(COMMAND ${ADIT_NVCC} --list-gpu-code OUTPUT_VARIABLE codes)
    string(REGEX MATCHALL "[0-9]+" adit_known_architectures "${codes}")
  endif()
endif()

set(adit_cuda_version 0)
if(adit_cuda_compiler)
  string(REGEX MATCH "release ([0-9]+)\\.([0-9]+)" release "${release}")
  math(EXPR adit_cuda_version "${CMAKE_MATCH_1} * 1000 + ${CMAKE_MATCH_2} * 10")
  foreach(architecture ${adit_architectures})
    if(architecture IN_LIST adit_known_architectures AND
       (NOT ADIT_CUDA_ARCHS OR architecture IN_LIST ADIT_CUDA_ARCHS))
      list(APPEND adit_built_architectures ${architecture})
    endif()
  endforeach()
  if(NOT adit_built_architectures)
    message(FATAL_ERROR "ADIT_CUDA_ARCHS must name one of ${adit_architectures} that "
                        "${adit_cuda_compiler} knows; -DADIT_CUDA=OFF builds without CUDA")
  endif()
  message(STATUS "CUDA kernels: ${adit_cuda_compiler} ${release}, for sm ${adit_built_architectures}")
else()
  message(STATUS "CUDA kernels: none; NVIDIA cards will mine by OpenCL")
endif()

# For the geometry KIB, one of GEOMETRIES: sets OUT_MACHINE to the architectures that would pick it
# and so get machine code, and OUT_PTX to the oldest of them, whose PTX that is made from.
function(adit_cuda_targets out_ptx out_machine kib geometries)
  foreach(architecture available IN ZIP_LISTS adit_architectures adit_architecture_kib)
    if(NOT architecture IN_LIST adit_known_architectures)
      continue()
    endif()
    set(picked 0)
    foreach(geometry ${geometries})
      if(geometry LESS_EQUAL available AND geometry GREATER picked)
        set(picked ${geometry})
      endif()
    endforeach()
    if(NOT oldest)
      set(oldest ${architecture})
    endif()
    if(picked EQUAL kib AND NOT ptx)
      set(ptx ${architecture})
    endif()
    if(architecture IN_LIST adit_built_architectures AND
       (picked EQUAL kib OR architecture EQUAL adit_reference_architecture))
      list(APPEND machine ${architecture})
    endif()
  endforeach()
  if(NOT ptx)
    set(ptx ${oldest})
  endif()
  set(${out_ptx} ${ptx} PARENT_SCOPE)
  set(${out_machine} ${machine} PARENT_SCOPE)
endfunction()

# Makes FILE from SOURCE, whose TEXT has the includes in place.
function(adit_fatbin file source text options kib geometries)
  adit_cuda_targets(target_ptx target_machine ${kib} "${geometries}")
  cmake_path(GET file STEM name)
  if(ADIT_CUDA_VENV)
    set(script ${PROJECT_SOURCE_DIR}/cmake/fatbin.py)
    set(recipe ${ADIT_CUDA_VENV}/bin/python ${script} ${text} ${file} ${options}
        --ptx ${target_ptx} --machine ${target_machine} DEPENDS ${script} ${text})
  else()
    list(TRANSFORM target_machine PREPEND sm_)
    list(APPEND target_machine compute_${target_ptx})
    list(JOIN target_machine , codes)
    set(recipe ${ADIT_NVCC} -x cu -fatbin -Xfatbin=-compress-all -Wno-deprecated-gpu-targets
        -allow-unsupported-compiler -diag-suppress=177
        "-gencode=arch=compute_${target_ptx},code=[${codes}]" -I${PROJECT_SOURCE_DIR} ${options}
        -MD -MF ${file}.d -o ${file} ${source} DEPFILE ${file}.d)
  endif()
  add_custom_command(OUTPUT ${file} COMMAND ${recipe} VERBATIM
                     COMMENT "Building the CUDA kernels ${name}")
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
      adit_fatbin(${file} ${kernel_SOURCE} ${text} "${options}" ${kib} "${kernel_SHARED_KIB}")
      adit_embed(adit_gpu ${fatbin} ${file})
      set_property(TARGET adit_gpu APPEND PROPERTY image_symbols ${fatbin})
    endif()
    list(JOIN options " " options)
    set_property(TARGET adit_gpu APPEND_STRING PROPERTY image_rows
                 "    {\"${kernel_NAME}\", ${kib}, ${source}, \"${options}\", ${fatbin}},\n")
    set_property(TARGET adit_gpu APPEND_STRING PROPERTY image_lines
                 "${kernel_NAME} ${kib} ${options}\n")
  endforeach()
endfunction()

# Writes gpu_images[], and the same list for scripts/kernels, after the last adit_kernel().
function(adit_kernel_table)
  get_target_property(lines adit_gpu image_lines)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/images.txt "${lines}")
  get_target_property(rows adit_gpu image_rows)
  get_target_property(symbols adit_gpu image_symbols)
  list(JOIN symbols "[], " symbols)
  set(architectures ${adit_built_architectures} 0)
  list(JOIN architectures ", " architectures)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/images.c.in images.c @ONLY)
  target_sources(adit_gpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/images.c)
endfunction()

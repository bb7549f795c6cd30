# Embeds each workloads/FOLDER/NAME.kernel as source for OpenCL and, given nvcc, as a fat binary for CUDA.
set(CUDA AUTO CACHE STRING "Compile the kernels for CUDA: ON, OFF, or AUTO for wherever nvcc works")
set(CUDA_ARCHITECTURES "80;90;100;120" CACHE STRING
    "GPUs that get machine code, as far as nvcc knows them; drivers compile PTX for the rest")

set(kernels_dir "${CMAKE_CURRENT_BINARY_DIR}/kernels")
if(CUDA)
    find_program(NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
endif()
# nvcc can be there and not work, for want of a C++ compiler that it accepts.
if(CUDA AND NVCC AND NOT NVCC_TARGET)
    file(WRITE "${kernels_dir}/probe.cu" "")
    execute_process(COMMAND "${NVCC}" --ptx probe.cu WORKING_DIRECTORY "${kernels_dir}"
        RESULT_VARIABLE failed ERROR_VARIABLE complaint)
    if(failed)
        message(WARNING "${NVCC} does not work:\n${complaint}")
    else()
        file(STRINGS "${kernels_dir}/probe.ptx" target REGEX "^\\.target")
        string(REGEX MATCH "[0-9]+" target "${target}")
        set(NVCC_TARGET ${target} CACHE INTERNAL "The oldest GPU that nvcc builds for by default")
    endif()
endif()
if(CUDA AND NOT CUDA STREQUAL "AUTO" AND NOT NVCC_TARGET)
    message(FATAL_ERROR "CUDA is ON, but no nvcc works: put one in PATH, or name it with -DNVCC=")
endif()

set(cuda_major 0)
set(codes compute_${NVCC_TARGET})
if(CUDA AND NVCC_TARGET)
    execute_process(COMMAND "${NVCC}" --version OUTPUT_VARIABLE version)
    string(REGEX MATCH "release ([0-9]+)" version "${version}")
    set(cuda_major ${CMAKE_MATCH_1})
    # Blackwell's 100 and 120 came with CUDA 12.8.
    execute_process(COMMAND "${NVCC}" --list-gpu-code OUTPUT_VARIABLE known ERROR_QUIET)
    foreach(architecture IN LISTS CUDA_ARCHITECTURES)
        string(REGEX MATCH "[0-9]+" number "${architecture}")
        if(known MATCHES "sm_${number}\n")
            string(APPEND codes ",sm_${architecture}")
        else()
            message(STATUS "${NVCC} does not know sm_${architecture}, so such a GPU will compile PTX")
        endif()
    endforeach()
endif()
target_compile_definitions(gpu-api PRIVATE SEATRIAL_CUDA_MAJOR=${cuda_major})

file(GLOB kernels CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*/*.kernel")
file(GLOB_RECURSE headers CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*.h")
set(kernel_sources "")
set(kernel_images "")
foreach(kernel IN LISTS kernels)
    get_filename_component(name "${kernel}" NAME_WLE)
    set(source "${kernels_dir}/${name}.cl")
    add_custom_command(OUTPUT "${source}" DEPENDS "${kernel}" ${headers} device/expand-includes
        COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" "-DKERNEL=${kernel}" "-DOUTPUT=${source}"
                -P "${CMAKE_CURRENT_LIST_DIR}/expand-includes" VERBATIM)
    list(APPEND kernel_sources "${source}")
    if(CUDA AND NVCC_TARGET)
        set(image "${kernels_dir}/${name}.fatbin")
        add_custom_command(OUTPUT "${image}" DEPENDS "${source}"
            COMMAND "${NVCC}" --fatbin -x cu --fmad=false -arch=compute_${NVCC_TARGET} "-code=${codes}"
                    -Xfatbin=-compress-all -Xcudafe=--diag_suppress=declared_but_not_referenced
                    -o "${image}" "${source}" VERBATIM)
        list(APPEND kernel_images "${image}")
    endif()
endforeach()
embed(workloads kernel_sources ${kernel_sources})
embed(workloads kernel_images ${kernel_images})

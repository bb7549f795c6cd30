# All go by their real names into one folder, for LD_LIBRARY_PATH.
function(cuda_stand_in name version)
    list(TRANSFORM ARGN PREPEND "${CMAKE_CURRENT_LIST_DIR}/")
    add_library(stand-in-${name} SHARED EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/${name}.c" ${ARGN})
    set_target_properties(stand-in-${name} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${version}
        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/stand-ins/cuda")
    target_link_libraries(stand-in-${name} PRIVATE stand-in-node Threads::Threads m)
    if(NOT name STREQUAL cuda)
        target_link_libraries(stand-in-${name} PRIVATE stand-in-cuda) # for gpu.h
    endif()
    add_dependencies(checks stand-in-${name})
endfunction()
cuda_stand_in(cuda 1 kernels.c machine.c products.c)
cuda_stand_in(cublas 13)
cuda_stand_in(nccl 2 nccl-node.c)

# NVIDIA's headers, where there are any, to hold our declarations against.
if(NVCC AND TARGET test-declarations)
    get_filename_component(toolkit "${NVCC}" DIRECTORY)
    target_compile_options(test-declarations PRIVATE "-idirafter${toolkit}/../include")
endif()

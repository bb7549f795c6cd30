# All go by their real names into one folder, for LD_LIBRARY_PATH.
function(cuda_stand_in name suffix)
    add_library(stand-in-${name} MODULE EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/${name}.c")
    set_target_properties(stand-in-${name} PROPERTIES OUTPUT_NAME ${name} SUFFIX ${suffix}
        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/stand-ins/cuda")
    target_include_directories(stand-in-${name} PRIVATE "${PROJECT_SOURCE_DIR}")
    target_link_libraries(stand-in-${name} PRIVATE stand-in-node Threads::Threads m)
    add_dependencies(checks stand-in-${name})
endfunction()
cuda_stand_in(cuda .so.1)
cuda_stand_in(cublas .so.13)
cuda_stand_in(nccl .so.2)

# NVIDIA's headers, where there are any, to hold our declarations against.
if(NVCC AND TARGET test-declarations)
    get_filename_component(toolkit "${NVCC}" DIRECTORY)
    target_compile_options(test-declarations PRIVATE "-idirafter${toolkit}/../include")
endif()

add_library(stand-in-cuda MODULE EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/cuda.c")
set_target_properties(stand-in-cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/stand-ins/cuda")
target_include_directories(stand-in-cuda PRIVATE "${PROJECT_SOURCE_DIR}")
add_dependencies(checks stand-in-cuda)

# NVIDIA's headers, where there are any, to hold our declarations against.
if(NVCC AND TARGET test-declarations)
    get_filename_component(toolkit "${NVCC}" DIRECTORY)
    target_compile_options(test-declarations PRIVATE "-idirafter${toolkit}/../include")
endif()

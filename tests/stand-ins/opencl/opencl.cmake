add_library(stand-in-opencl MODULE EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/opencl.c")
set_target_properties(stand-in-opencl PROPERTIES OUTPUT_NAME OpenCL SUFFIX .so.1
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/stand-ins/opencl")
target_include_directories(stand-in-opencl PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(stand-in-opencl PRIVATE PkgConfig::BASE ${CMAKE_DL_LIBS})
add_dependencies(checks stand-in-opencl)

add_library(stand-in-cblas MODULE EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/cblas.c")
set_target_properties(stand-in-cblas PROPERTIES OUTPUT_NAME cblas
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/stand-ins/cblas")
target_link_libraries(stand-in-cblas PRIVATE stand-in-node m)
add_custom_command(TARGET stand-in-cblas POST_BUILD VERBATIM COMMAND "${CMAKE_COMMAND}" -E create_symlink
    libcblas.so "${PROJECT_BINARY_DIR}/stand-ins/cblas/libopenblas.so.0")
add_dependencies(checks stand-in-cblas)

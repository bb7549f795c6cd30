add_library(stand-in-cblas MODULE EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/cblas.c")
set_target_properties(stand-in-cblas PROPERTIES OUTPUT_NAME cblas
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/stand-ins/cblas")
target_link_libraries(stand-in-cblas PRIVATE m)
add_dependencies(checks stand-in-cblas)

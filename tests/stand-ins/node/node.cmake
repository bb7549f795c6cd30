# For any stand-in to link.
add_library(stand-in-node STATIC EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/node.c")
set_target_properties(stand-in-node PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(stand-in-node PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(stand-in-node PUBLIC PkgConfig::BASE)
add_dependencies(checks stand-in-node)

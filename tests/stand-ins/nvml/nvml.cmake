# build/stand-ins/nvml/libnvidia-ml.so.1, for LD_LIBRARY_PATH.
add_library(stand-in-nvml SHARED EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/machine.c" "${CMAKE_CURRENT_LIST_DIR}/nvml.c")
set_target_properties(stand-in-nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/stand-ins/nvml")
target_compile_definitions(stand-in-nvml PRIVATE DEFAULT_MACHINE="${CMAKE_CURRENT_LIST_DIR}/two-gpus.xml")
target_link_libraries(stand-in-nvml PRIVATE stand-in-node m)
add_dependencies(checks stand-in-nvml)

add_library(stand-in-mpi MODULE EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/flip.c")
set_target_properties(stand-in-mpi PROPERTIES OUTPUT_NAME flip
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/stand-ins/mpi")
target_include_directories(stand-in-mpi PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(stand-in-mpi PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(checks stand-in-mpi)

# Open MPI's header, where there is one, to hold our declarations against.
pkg_check_modules(OPEN_MPI QUIET ompi-c)
if(OPEN_MPI_FOUND)
    target_include_directories(test-declarations SYSTEM PRIVATE ${OPEN_MPI_INCLUDE_DIRS})
    target_link_libraries(test-declarations PRIVATE ${OPEN_MPI_LINK_LIBRARIES})
endif()

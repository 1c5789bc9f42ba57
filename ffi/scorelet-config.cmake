# Defines scorelet::scorelet, the static library, and scorelet::shared where there is a shared one.
get_filename_component(_scorelet "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET scorelet::scorelet)
  add_library(scorelet::scorelet STATIC IMPORTED)
  set_target_properties(scorelet::scorelet PROPERTIES
    IMPORTED_LOCATION "${_scorelet}/lib/libscorelet.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_scorelet}/include")
  if(EXISTS "${_scorelet}/lib/libscorelet.so")
    add_library(scorelet::shared SHARED IMPORTED)
    set_target_properties(scorelet::shared PROPERTIES
      IMPORTED_LOCATION "${_scorelet}/lib/libscorelet.so"
      INTERFACE_INCLUDE_DIRECTORIES "${_scorelet}/include")
  endif()
endif()

unset(_scorelet)

# shakedown_add_tests(TARGET FOLDER)
#
# Makes each scenario in FOLDER a test, in which TARGET can be started by name.
# One whose `requires` is not met is skipped. One that is `damaged` fails, and so does one that is
# `unverified`, with a `result` to paste in its output.

find_program(SHAKEDOWN shakedown REQUIRED)

function(shakedown_add_tests target folder)
  # A new or changed scenario makes the next build list them again.
  file(GLOB_RECURSE files CONFIGURE_DEPENDS "${folder}/*.yaml" "${folder}/*.yml")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})

  execute_process(
    COMMAND "${SHAKEDOWN}" run "${folder}" --list --json -
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    OUTPUT_VARIABLE listing
    COMMAND_ERROR_IS_FATAL ANY)
  string(JSON count LENGTH "${listing}" scenarios)
  math(EXPR last "${count} - 1")

  foreach(index RANGE ${last})
    string(JSON name GET "${listing}" scenarios ${index} name)
    string(JSON file GET "${listing}" scenarios ${index} file)
    add_test(
      NAME "${name}"
      COMMAND "${SHAKEDOWN}" run "${file}" "--name=${name}" --exact --skip-code 77
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties("${name}" PROPERTIES
      SKIP_RETURN_CODE 77
      ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:$<TARGET_FILE_DIR:${target}>")
  endforeach()
endfunction()

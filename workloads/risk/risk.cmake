embed(workloads risk_answer_files
    "${CMAKE_CURRENT_LIST_DIR}/answers/known_answers.json" "${CMAKE_CURRENT_LIST_DIR}/answers/reference.json")

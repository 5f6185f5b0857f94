//! Pure logic: briefs, the graph, the ladder, text measures and the playbook.

"""Mine CI logs and issue trackers for recurring GPU failure families."""

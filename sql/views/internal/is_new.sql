-- Whether a family is new in a window: it was first seen there, and the history that could have shown it began before.
create macro internal.is_new(first_seen, since, history_begins_at) as
coalesce(first_seen >= since and history_begins_at < since, false);

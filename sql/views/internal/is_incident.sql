-- Whether a failure counts as an incident of its family: a cause, in a report or a failed job.
create macro internal.is_incident(role, kind, conclusion) as
coalesce(role = 'cause' and (kind = 'report' or conclusion in ('failure', 'timed_out')), false);

-- Whether the second attempt of one job on one code is a retry of the first. Within a run, only its number can say so.
-- In another run it must have begun after the first had ended: two machines side by side are no retry.
-- A run whose length is not known is taken to last five minutes, as in the verdicts' Attempt.follows.
create macro internal.is_retry(run_id, attempt, began_at, duration_s, later_run_id, later_attempt, later_began_at) as
case
    when run_id = later_run_id or coalesce(run_id, later_run_id) is null and attempt <> later_attempt
        then coalesce(later_attempt, 1) > coalesce(attempt, 1)
    else coalesce(epoch(later_began_at) - epoch(began_at) >= coalesce(nullif(duration_s, 0), 300), false)
end;

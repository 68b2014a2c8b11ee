-- One row per line in $lines, with the runs that its results are of.
select line, latest_runs from internal.job_states where line in (select unnest($lines::ubigint[]));

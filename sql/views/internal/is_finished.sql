-- Whether a document is a job attempt that rates count: one that was neither cancelled nor skipped.
create macro internal.is_finished(kind, conclusion) as
kind = 'ci_job' and regexp_matches(conclusion, '^(success|failure|timed_out)$');

-- Whether a text names this job. A null text passes all, and then job_key is not even read.
create macro internal.is_job(its_key, text) as
text is null or coalesce(if(text is null, null, its_key) in (select job_key from internal.jobs_named(text)), false);

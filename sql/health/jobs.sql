-- The rows of internal.noted_jobs that pass the filters, the worst first. Retired jobs come only if $states names them.
-- Where passes are not stored, a long streak may have ended long ago, so the latest come first.
select *
from internal.noted_jobs
where internal.is_in_states(state, $states)
    and internal.is_within(null, project, null, null, $project)
    and internal.is_selected(branch, null, null, $branch, null, null)
    and ($job is null or job in (select job from internal.jobs_named($job)))
    and internal.is_on_platform(backend, gpu_model, gpu_arch, os, $platform)
order by internal.badness(state) desc, if(state = 'unknown', last_run_at::date, null) desc, red_streak desc,
    failed_runs / runs desc, project, workflow, job_name, shard, line;

-- One row per job that turned red on one of the grid's commits: the columns of internal.noted_spells, and its place.
select
    noted_spells.*,
    job::varchar as job,
    list_position($codes::varchar[], internal.grid_code(first_bad_commit, first_run_id, began_at)) - 1 as place,
    ended_at is null and state <> 'retired' as is_red,
    internal.compare_url(url, last_good_commit, first_bad_commit) as compare_url
from internal.noted_spells
join (select line, job from internal.job_states where internal.is_on_grid(job, $job, $family)) using (line)
where project = $project and coalesce(branch, '') = $branch and passes_before > 0 and place is not null
order by place, workflow, job_name, shard, line;

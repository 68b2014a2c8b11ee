-- One row per family whose trend in the week is news, over the platforms and projects where it is.
select
    trend,
    family_id,
    list_sort(list(distinct backend)) as backends,
    list_sort(list(distinct project)) as projects,
    sum(family_weeks.failed_jobs)::bigint as failed_jobs,
    sum(total_jobs)::bigint as total_jobs,
    sum(clean_jobs)::bigint as clean_jobs,
    sum(reports)::bigint as reports,
    round(weighted_avg(rate, total_jobs), 9) as rate,
    round(weighted_avg(baseline_rate, total_jobs), 9) as baseline_rate,
    min(outbreak_id) as outbreak_id,
    max(last_seen) as last_seen
from family_weeks
left join (select project, family_id, outbreak_id from outbreaks) using (project, family_id)
where week = $week and is_news
    and family_id not in (select family_id from internal.family_notes where is_muted)
group by trend, family_id
order by
    list_position($changes, trend),
    sum(family_weeks.failed_jobs + reports) desc,
    baseline_rate desc nulls last,
    family_id <> min(outbreak_id),
    family_id;

-- One row per family that the test $id has failed with on a trunk, the latest first.
select family_id, title, owner, is_muted, count(*) as failed_runs, max(created_at) as last_seen
from internal.test_marks
join internal.family_notes using (family_id)
where test = internal.test_key($id::varchar) and internal.is_within(null, project, null, null, $project)
group by all
order by last_seen desc, family_id;

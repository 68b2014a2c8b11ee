-- Where to start bisecting: the onsets of each family's latest episode that have a good commit before them, the latest first.
--
-- $family: Only this family
-- $since: Only onsets from this time on
select onset_at, family_id, title, project, job_name, branch, last_good_commit, first_bad_commit, failed_jobs
from family_onsets
join (select family_id, title from families where not is_muted) using (family_id)
where last_good_commit is not null and is_current
    and ($family is null or family_id = $family)
    and ($since is null or onset_at >= $since)
order by onset_at desc, family_id, project, job_name, branch;

-- One row per family and backend, over all time and all branches. Muted families are left out.
-- The macro ranked() gives the columns up to projects for a window, or by another dimension or measure.
--
-- rank: Place on its backend by incidents, from 1
-- title: What broke and where; a person's title if it has one
-- incidents: Failed job attempts and threads that have the family as a cause
-- failed_jobs: Incidents that are job attempts
-- reports: Incidents that are threads in a tracker, list or forum
-- total_jobs: Exposed attempts of the jobs where the family was ever seen on this backend
-- rate: failed_jobs over total_jobs, in the projects that have a stated pass; null if none has
-- rate_low: Lower end of the rate's 95% interval
-- rate_high: Upper end of the rate's 95% interval
-- hours_lost: How long its failed jobs ran
-- is_gpu: A GPU error, or any failure of a job that is not known to be CPU work
-- is_new: First seen in the last 7 days of the lake's data, in a project with a history before them
-- scope: several (backends), specific (to this one), never_ran_elsewhere, not_tested_elsewhere (no log from another backend shows its tests) or too_few; null where no job can tell
-- first_seen: Its first incident on this backend (UTC)
-- last_seen: Its latest incident on this backend (UTC)
-- projects: How many projects its incidents are in
-- state: As in family_states, in the project where it was last seen
-- reason: Why it has that state
-- quiet_days: Days from its latest incident to the end of that project's data
-- absent_days: For a recent family, how many days it had been away before the last 7
-- clean_jobs: Trunk attempts known to be exposed and accounted for, in the weeks after its latest trunk failure
-- outbreak_id: The outbreak that it is part of in that project, if any
-- is_status_only: Its logs give no reason: they show that something failed, but not why
create view ranking as
select platform as backend, * exclude (platform, is_muted, last_on_trunk, accelerator), accelerator
from internal.queue('internal.all_time', null)
where not is_muted;

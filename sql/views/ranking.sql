-- One row per family and backend, over all time and all branches. Muted families are left out.
-- The macro ranked() gives the same for a window, or by another dimension or measure.
--
-- rank: Place on its backend by incidents, from 1
-- title: What broke and where; a person's title if it has one
-- incidents: Failed job attempts and threads that have the family as a cause
-- failed_jobs: Incidents that are job attempts
-- reports: Incidents that are threads in a tracker, list or forum
-- total_jobs: Finished attempts, on this backend, of the job names where the family was ever seen
-- rate: failed_jobs over total_jobs, in the projects that have a passing job; null if none has
-- rate_low: Lower end of the rate's 95% interval
-- rate_high: Upper end of the rate's 95% interval
-- hours_lost: How long its failed jobs ran
-- is_gpu: A GPU error, or any failure on a GPU backend
-- is_new: First seen in the last 7 days of the lake's data, in a project with a history before them
-- scope: several (backends), specific (to this one), never_ran_elsewhere or too_few; null where no job can tell
-- first_seen: Its first incident on this backend (UTC)
-- last_seen: Its latest incident on this backend (UTC)
create view ranking as
select platform as backend, * exclude (platform, is_muted) from ranked() where not is_muted;

-- One row per job and place in it where some family strikes, as in internal.targets. target is a hash of the others.
create view internal.job_targets as
select distinct hash(job, stage, suite) as target, job, stage, suite from internal.targets;

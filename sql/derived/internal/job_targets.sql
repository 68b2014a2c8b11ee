-- One row per job and place in it where some family strikes, as in internal.targets.
create view internal.job_targets as
select distinct target, job, stage, suite from internal.targets;

-- One row per job_key and name that it has had, in the form in which a typed name is compared.
--
-- shown_name: With its workflow and shard, as every page shows it
create view internal.job_titles as
select
    project,
    internal.job_of(lasting_key, job_key, project) as job,
    job_key,
    internal.plain(job_name) as own_name,
    internal.plain(concat_ws(' / ', workflow, job_name)) as name_in_workflow,
    internal.plain(concat_ws(
        ', ',
        nullif(concat_ws(' / ', workflow, job_name), ''),
        if(contains(coalesce(job_name, ''), shard), null, 'shard ' || shard)
    )) as shown_name
from (select distinct project, job_key, workflow, job_name, shard from internal.job_spans where job_key is not null)
left join internal.renamed_jobs using (job_key);

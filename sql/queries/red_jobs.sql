-- The jobs whose latest finished attempt on the trunk failed, with the family that best explains it.
--
-- $project: Only this project
select project, job_name, branch, created_at, commit, family_id, title, url
from (
    from jobs
    where is_trunk and conclusion in ('success', 'failure', 'timed_out') and ($project is null or project = $project)
    qualify row_number() over (
        partition by project, job_key, branch order by created_at desc nulls last, attempt desc, document_id
    ) = 1
)
left join (select document_id, family_id from failures where is_primary and category <> 'unexplained') using (document_id)
left join (select family_id, title from families) using (family_id)
where conclusion <> 'success'
order by project, job_name, branch, created_at;

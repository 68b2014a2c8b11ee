-- A number that the attempts of the same job share. lasting_key comes from internal.renamed_jobs.
create macro internal.job_of(lasting_key, job_key, project) as hash(coalesce(lasting_key, job_key, project));

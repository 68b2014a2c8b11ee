-- Whether a job passes the grid's filters: it has that name, and has ever failed with that family. Null passes all.
create macro internal.is_on_grid(its_job, in_job, with_family) as
(in_job is null or its_job in (select job from internal.jobs_named(in_job)))
and (with_family is null or its_job in (select job from internal.sightings where family_id = with_family::varchar));

-- The rows of internal.codes_among for all jobs.
create view internal.trunk_codes as from internal.codes_among('internal.placed_jobs');

-- One row per week and family: its failures in any role. The week is null for those with no date.
create view internal.failure_weeks as
select internal.week_of(created_at) as week, family_id, count(*) as failures from internal.placed_failures group by all;

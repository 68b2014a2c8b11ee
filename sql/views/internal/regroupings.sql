-- One row per signature or cluster that a correction or an inherited id has put in another family.
create view internal.regroupings as
select override_kind, subject_id, family_id from stored.overrides where override_kind in ('signature', 'cluster');

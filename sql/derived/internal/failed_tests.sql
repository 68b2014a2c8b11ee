-- One row per test that has failed, in the form in which a typed id is compared.
create view internal.failed_tests as
select distinct internal.plain(test_id) as plain_id from (select distinct test_id from stored.failures where test_id is not null);

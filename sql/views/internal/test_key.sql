-- A number that is the same for a test's id in pytest's log and in its JUnit report.
create macro internal.test_key(test_id) as hash(replace(replace(replace(test_id, '.py::', '.'), '::', '.'), '/', '.'));

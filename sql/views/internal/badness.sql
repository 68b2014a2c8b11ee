-- Orders the states of jobs and tests.
create macro internal.badness(state) as list_position(['retired', 'passing', 'flaky', 'unknown', 'failing', 'broken'], state);

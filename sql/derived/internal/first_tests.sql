-- One row per commit, and base that it was merged into, that was tested outside a pull request: when that first was.
create view internal.first_tests as
select lower(commit) as sha, hash(commit, base_commit) as code, min(created_at) as tested_at
from stored.documents
where pull_request is null and commit is not null
group by all;

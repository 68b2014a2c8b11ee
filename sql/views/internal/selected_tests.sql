-- The rows of internal.noted_tests that pass the filters. A null filter passes all.
create macro internal.selected_tests(in_project, on_branch, in_job, of_test, on_platform) as table
from internal.noted_tests
where internal.is_within(null, project, null, null, in_project)
    and internal.is_test(test_id, of_test)
    and internal.is_selected(branch, null, null, on_branch, null, null)
    and (in_job is null or job in (select job from internal.jobs_named(in_job)))
    and internal.is_on_platform(backend, gpu_model, gpu_arch, os, on_platform);

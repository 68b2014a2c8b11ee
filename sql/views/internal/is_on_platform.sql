-- Whether a job runs on the backend, GPU model, architecture or system of that name. A null name passes all.
create macro internal.is_on_platform(backend, gpu_model, gpu_arch, os, name) as
name is null or list_contains([lower(backend), lower(gpu_model), lower(gpu_arch), lower(os)], lower(name::varchar));

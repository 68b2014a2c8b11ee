-- The value of the dimension that a ranking is by.
create macro internal.platform_of(dimension, backend, gpu_arch, gpu_model, os, project) as
case dimension
    when 'backend' then coalesce(backend, 'unknown')
    when 'gpu_arch' then coalesce(gpu_arch, 'unknown')
    when 'gpu_model' then coalesce(gpu_model, 'unknown')
    when 'os' then coalesce(os, 'unknown')
    when 'project' then project
    else error('the dimension is backend, gpu_arch, gpu_model, os or project')
end;

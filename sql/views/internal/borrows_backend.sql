-- Whether a log takes its backend from the other logs of its job: it shows none, or only a weak one.
create macro internal.borrows_backend(own, own_is_weak, shared, shared_is_weak) as
coalesce(shared <> 'unknown' and (coalesce(own, 'unknown') = 'unknown' or own_is_weak and not shared_is_weak), false);

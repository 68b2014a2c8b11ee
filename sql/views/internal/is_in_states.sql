-- Whether a job's or test's state is one of those asked for. Where none is, all but retired are.
create macro internal.is_in_states(state, states) as
if(len(states::varchar[]) = 0, state <> 'retired', list_contains(states::varchar[], state));

-- Fisher's exact test, one-sided: the chance of k or more hits in n attempts, if those and the other attempts
-- fail at one rate. For k above its expected value; terms more than six deviations further out are left off.
create macro internal.fisher(k, n, other_k, other_n) as
least(1, list_sum([
    exp(
        internal.log_choose(n, x) + internal.log_choose(other_n, k + other_k - x)
        - internal.log_choose(n + other_n, k + other_k)
    )
    for x in generate_series(k::bigint, least(n, k + other_k, k + 10 + 6 * sqrt(k))::bigint)
]));
